add_library(kerndock_test_support STATIC built.cpp)
target_include_directories(kerndock_test_support PUBLIC "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kerndock_test_support PUBLIC kerndock_platform GTest::gmock)
list(TRANSFORM KERNDOCK_SANITIZERS PREPEND -fsanitize= OUTPUT_VARIABLE sanitizer_flags)
list(JOIN sanitizer_flags " " sanitizer_flags)
target_compile_definitions(kerndock_test_support
  PRIVATE "KERNDOCK_BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\""
    "KERNDOCK_SANITIZER_FLAGS=\"${sanitizer_flags}\""
  INTERFACE "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
kerndock_test_code(kerndock_test_support)

add_library(kerndock_command_support STATIC command.cpp process.cpp)
target_link_libraries(kerndock_command_support PUBLIC
  kerndock_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(kerndock_command_support PRIVATE
  "KERNDOCK_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
kerndock_test_code(kerndock_command_support)
add_dependencies(kerndock_command_support kerndock)
if(TARGET kerndock_mpi)
  target_compile_definitions(kerndock_command_support PRIVATE KERNDOCK_HAS_MPI)
  add_dependencies(kerndock_command_support kerndock_mpi)
endif()
