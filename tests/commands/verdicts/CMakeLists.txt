kerndock_add_tests(verdicts LIBRARIES kerndock_command_support)
kerndock_add_plugin(needs_gpu needs_gpu.cu ARCHITECTURES)
add_dependencies(verdicts_tests needs_gpu vector)
target_compile_definitions(verdicts_tests PRIVATE
  "KERNDOCK_FIXTURES=\"${CMAKE_CURRENT_BINARY_DIR}\"" "KERNDOCK_NVCC=\"${CMAKE_CUDA_COMPILER}\"")
if(TARGET kerndock_mpi)
  add_dependencies(verdicts_tests kerndock_mpi)
  target_compile_definitions(verdicts_tests PRIVATE KERNDOCK_HAS_MPI)
endif()
