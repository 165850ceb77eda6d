cmake_minimum_required(VERSION 3.25)
project(blas LANGUAGES CXX)

if(NOT COMMAND kerndock_add_plugin)
  find_package(Kerndock REQUIRED)
endif()
if(NOT TARGET CUDA::cublas)
  message(STATUS "Skipping the plugin blas: this CUDA toolkit has no cuBLAS")
  return()
endif()

kerndock_add_plugin(blas blas.cpp)
target_link_libraries(blas PRIVATE CUDA::cublas)
# Look for cuBLAS beside the plugin and then in the toolkit that it was built with.
set_target_properties(blas PROPERTIES
  INSTALL_RPATH "$ORIGIN;$<TARGET_FILE_DIR:CUDA::cublas>" BUILD_WITH_INSTALL_RPATH ON)
