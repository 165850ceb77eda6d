kerndock_add_tests(modules LIBRARIES kerndock_command_support)
add_dependencies(modules_tests kerndock_all)
target_compile_definitions(modules_tests PRIVATE "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
