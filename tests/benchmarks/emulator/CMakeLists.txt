find_package(OpenCL QUIET)
if(NOT OpenCL_FOUND)
  message(STATUS "No OpenCL: emulator_benchmark is left out")
  return()
endif()

add_custom_command(OUTPUT kernels.ptx
  COMMAND "${CMAKE_CUDA_COMPILER}" -ptx -arch=compute_80 -lineinfo
    "${CMAKE_CURRENT_SOURCE_DIR}/kernels.cu" -o kernels.ptx
  DEPENDS kernels.cu
  VERBATIM)
add_executable(emulator_benchmark EXCLUDE_FROM_ALL main.cpp pocl.cpp workloads.cpp kernels.ptx)
target_link_libraries(emulator_benchmark PRIVATE kerndock_ptx OpenCL::OpenCL)
target_compile_definitions(emulator_benchmark PRIVATE
  CL_TARGET_OPENCL_VERSION=120
  KERNDOCK_KERNELS_PTX="${CMAKE_CURRENT_BINARY_DIR}/kernels.ptx"
  KERNDOCK_KERNELS_CL="${CMAKE_CURRENT_SOURCE_DIR}/kernels.cl")
add_dependencies(kerndock_benchmarks emulator_benchmark)
