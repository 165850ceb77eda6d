add_library(api_own_kernel STATIC own_kernel.cu)
kerndock_add_tests(api_beside_cuda
  LIBRARIES Kerndock::host example api_own_kernel CUDA::cudart_static nlohmann_json::nlohmann_json)
add_dependencies(api_beside_cuda_tests sdk_features stream_order vector)
