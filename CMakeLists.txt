cmake_minimum_required(VERSION 3.25)
project(Kerndock VERSION 0.2.0 LANGUAGES C CXX)

option(KERNDOCK_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(KERNDOCK_UNITY_BUILD "Compile the host and the tests in batches of files" ON)
set(KERNDOCK_SANITIZERS "" CACHE STRING "A list for -fsanitize=, such as address;undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)  # A target that is compiled in batches is one batch.

if(WIN32)
  include(host/cmake/windows.cmake)
endif()
if(NOT MINGW)  # nvcc does not work with it
  include(sdk/cmake/KerndockCuda.cmake)
endif()
include(sdk/cmake/KerndockPlugin.cmake)
include(host/cmake/targets.cmake)

# The command and the bundled plugins, without the tests.
add_custom_target(kerndock_all)

add_subdirectory(sdk)
add_subdirectory(host)
if(NOT MINGW)
  add_subdirectory(plugins)
endif()
if(KERNDOCK_BUILD_TESTS)
  enable_testing()
  if(WIN32)
    add_subdirectory(tests/windows)
  else()
    add_subdirectory(tests)
  endif()
endif()
