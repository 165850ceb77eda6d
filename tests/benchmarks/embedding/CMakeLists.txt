add_executable(embedding_benchmark EXCLUDE_FROM_ALL main.cu)
target_link_libraries(embedding_benchmark PRIVATE Kerndock::host)
target_compile_options(embedding_benchmark PRIVATE --expt-relaxed-constexpr)
set_target_properties(embedding_benchmark PROPERTIES
  CUDA_ARCHITECTURES "${KERNDOCK_CUDA_ARCHITECTURES};80-virtual")
kerndock_add_plugin(plain plain.cu)
set_target_properties(plain PROPERTIES EXCLUDE_FROM_ALL ON)
add_dependencies(kerndock_benchmarks embedding_benchmark plain)
