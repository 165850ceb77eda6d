# An ordinary CUDA project. docs/ci.md shows how to run its tests without a GPU.
cmake_minimum_required(VERSION 3.25)
# "80" makes PTX as well as machine code, and PTX is what emu runs.
set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "")
project(reverse LANGUAGES CUDA)
enable_testing()

add_executable(reverse_test reverse_test.cu)
target_compile_options(reverse_test PRIVATE -lineinfo)  # so that findings name source lines
add_test(NAME reverse COMMAND reverse_test)
