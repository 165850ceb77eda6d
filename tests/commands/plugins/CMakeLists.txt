add_subdirectory(fixtures)

kerndock_add_tests(plugin_commands LIBRARIES kerndock_command_support)
add_dependencies(plugin_commands_tests plugin_fixtures kerndock_all)
target_compile_definitions(plugin_commands_tests PRIVATE
  "KERNDOCK_CMAKE=\"${CMAKE_COMMAND}\"" KERNDOCK_CUDA_MAJOR=${CUDAToolkit_VERSION_MAJOR}
  "KERNDOCK_GENERATOR=\"${CMAKE_GENERATOR}\"" "KERNDOCK_MAKE_PROGRAM=\"${CMAKE_MAKE_PROGRAM}\"")
