cmake_minimum_required(VERSION 3.25)
project(matrix LANGUAGES CXX)

if(NOT COMMAND kerndock_add_plugin)
  find_package(Kerndock REQUIRED)
endif()
kerndock_add_plugin(matrix matrix.cu)
