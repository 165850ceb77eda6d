if(NOT TARGET CUDA::cublas)
  return()
endif()

# Built on demand, by the benchmarks that need it: it takes a while, and is of no use without a GPU.
add_executable(direct EXCLUDE_FROM_ALL direct.cu)
target_link_libraries(direct PRIVATE CUDA::cublas)
# CMake's own "native" fails the configuration where there is no GPU.
set_target_properties(direct PROPERTIES CUDA_ARCHITECTURES OFF)
target_compile_options(direct PRIVATE -arch=native)
