kerndock_add_tests(splitting LIBRARIES kerndock_command_support)
kerndock_add_plugin(waits waits.cu ARCHITECTURES)
add_dependencies(splitting_tests kerndock_all waits)
target_compile_definitions(splitting_tests PRIVATE
  "KERNDOCK_FIXTURES=\"${CMAKE_CURRENT_BINARY_DIR}\"" "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
if(TARGET kerndock_mpi)
  target_compile_definitions(splitting_tests PRIVATE KERNDOCK_HAS_MPI)
endif()
