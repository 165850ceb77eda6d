add_subdirectory(fixtures)

kerndock_add_tests(plugin_commands LIBRARIES kerndock_command_support)
add_dependencies(plugin_commands_tests plugin_fixtures kerndock_all)
list(TRANSFORM KERNDOCK_SANITIZERS PREPEND -fsanitize= OUTPUT_VARIABLE sanitizer_flags)
list(JOIN sanitizer_flags " " sanitizer_flags)
target_compile_definitions(plugin_commands_tests PRIVATE
  "KERNDOCK_FIXTURES=\"${CMAKE_CURRENT_BINARY_DIR}/fixtures\""
  "KERNDOCK_CMAKE=\"${CMAKE_COMMAND}\"" "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\""
  KERNDOCK_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR} "KERNDOCK_SANITIZER_FLAGS=\"${sanitizer_flags}\""
  "KERNDOCK_GENERATOR=\"${CMAKE_GENERATOR}\"" "KERNDOCK_MAKE_PROGRAM=\"${CMAKE_MAKE_PROGRAM}\"")
