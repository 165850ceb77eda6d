find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Compiles a target of the tests' own code without optimisation and without sanitizers. Either would
# double its build time, and the sanitized build could then not use the release build's objects.
function(kerndock_test_code target)
  set_target_properties(${target} PROPERTIES
    UNITY_BUILD ${KERNDOCK_UNITY_BUILD} KERNDOCK_WITHOUT_SANITIZERS ON)
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
endfunction()

# The precompiled header of all tests. It fits only code that has the same options, so its target
# is a program, as the tests are.
if(KERNDOCK_UNITY_BUILD)
  file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
  add_executable(kerndock_test_headers "${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp")
  target_link_libraries(kerndock_test_headers PRIVATE kerndock_test_support GTest::gmock_main)
  kerndock_test_code(kerndock_test_headers)
  target_precompile_headers(kerndock_test_headers PRIVATE
    <gmock/gmock.h> <fmt/core.h> <nlohmann/json.hpp> <filesystem> <fstream> <span>)
endif()

# kerndock_add_tests(NAME [ALONE filter] LIBRARIES target...)
# Builds the folder's .cpp files into the program NAME_tests and registers each test in it.
# Nothing else runs beside the tests that match ALONE, a GoogleTest filter.
function(kerndock_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ALONE" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE kerndock_test_support GTest::gmock_main ${arg_LIBRARIES})
  kerndock_test_code(${name}_tests)
  if(KERNDOCK_UNITY_BUILD)
    target_precompile_headers(${name}_tests REUSE_FROM kerndock_test_headers)
  endif()
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  if(arg_ALONE)
    gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER ${arg_ALONE} PROPERTIES RUN_SERIAL ON)
    list(APPEND discovery TEST_FILTER -${arg_ALONE})
  endif()
  gtest_discover_tests(${name}_tests ${discovery})
endfunction()

kerndock_add_subdirectories()
