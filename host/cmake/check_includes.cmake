# Fails if one of FILES includes a header from a host folder that is not in ALLOWED.
cmake_minimum_required(VERSION 3.25)

foreach(file IN LISTS FILES)
  file(STRINGS "${file}" includes REGEX "^#include \"[a-z_]+/")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "\"([a-z_]+)/" _ "${include}")
    if(NOT CMAKE_MATCH_1 IN_LIST ALLOWED)
      message(FATAL_ERROR "${file}: ${include}: this folder may only use ${ALLOWED}")
    endif()
  endforeach()
endforeach()
