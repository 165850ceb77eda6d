kerndock_host_library(cuda_api DEPENDS core platform ptx device)
target_compile_options(kerndock_cuda_api PRIVATE -Wno-deprecated-declarations)
include(toolkit_names.cmake)
target_include_directories(kerndock_cuda_api PUBLIC "${CMAKE_CURRENT_BINARY_DIR}/generated")
# The interpreter does the work. This code only checks arguments and keeps books.
kerndock_cold_library(cuda_api)
