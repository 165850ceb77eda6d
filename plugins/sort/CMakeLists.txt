cmake_minimum_required(VERSION 3.25)
project(sort LANGUAGES CXX)

if(NOT COMMAND kerndock_add_plugin)
  find_package(Kerndock REQUIRED)
endif()

# Each architecture is slow to compile here, so of the default ones the newest get only the PTX.
set(architectures "${KERNDOCK_CUDA_ARCHITECTURES}")
if(architectures STREQUAL "75;80;90;100;120")
  set(architectures 75 80 90)
endif()
kerndock_add_plugin(sort sort.cpp keys.cu pairs.cu ARCHITECTURES ${architectures})
