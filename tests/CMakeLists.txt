find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# kerndock_add_tests(NAME [ALONE filter] LIBRARIES target...)
# Builds the folder's .cpp files into the program NAME_tests and registers each test in it.
# Nothing else runs beside the tests that match ALONE, a GoogleTest filter.
function(kerndock_add_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "ALONE" "LIBRARIES")
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE kerndock_test_support GTest::gmock_main ${arg_LIBRARIES})
  set_target_properties(${name}_tests PROPERTIES UNITY_BUILD ${KERNDOCK_UNITY_BUILD})
  if(NOT MSVC)
    # Optimising the tests' own code would double their build time and gain nothing.
    target_compile_options(${name}_tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  endif()
  # Sanitizers double it too. The host is always built with them, but a test's own code keeps only
  # AddressSanitizer, and only if it hands its memory to the host instead of running the command.
  set(unwanted undefined)
  if(arg_LIBRARIES MATCHES "^kerndock_command_support")
    list(APPEND unwanted address)
  endif()
  set_target_properties(${name}_tests PROPERTIES KERNDOCK_WITHOUT_SANITIZERS "${unwanted}")
  set(discovery DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
  if(arg_ALONE)
    gtest_discover_tests(${name}_tests ${discovery} TEST_FILTER ${arg_ALONE} PROPERTIES RUN_SERIAL ON)
    list(APPEND discovery TEST_FILTER -${arg_ALONE})
  endif()
  gtest_discover_tests(${name}_tests ${discovery})
endfunction()

kerndock_add_subdirectories()
