kerndock_add_tests(tuning_commands LIBRARIES kerndock_command_support)
kerndock_add_plugin(knobs knobs.cu ARCHITECTURES)
add_dependencies(tuning_commands_tests knobs vector matrix reduce)
target_compile_definitions(tuning_commands_tests PRIVATE
  "KERNDOCK_FIXTURES=\"${CMAKE_CURRENT_BINARY_DIR}\"" "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
