cmake_minimum_required(VERSION 3.25)
set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug or Release")
project(example LANGUAGES C)

find_package(Kerndock REQUIRED COMPONENTS c HINTS ../../../..)
kerndock_add_plugin(example example.c)
kerndock_embed_image(example kernels example_kernels.cu)
