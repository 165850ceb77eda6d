# The GPU is reached with dlopen, and the recorder forks.
if(NOT UNIX)
  return()
endif()

file(GLOB kernels CONFIGURE_DEPENDS kernels/*.cu)
# Without a density nvcc makes no switch into a table.
set(flags_optimised -lineinfo --jump-table-density=50)
set(flags_debug -G)
if(CMAKE_CUDA_HOST_COMPILER)
  set(host_compiler "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()
foreach(source IN LISTS kernels)
  cmake_path(GET source STEM name)
  foreach(build optimised debug)
    add_custom_command(OUTPUT ${name}.${build}.ptx
      COMMAND "${CMAKE_CUDA_COMPILER}" ${host_compiler} -std=c++17 -ptx -arch=compute_80 -fmad=false
        ${flags_${build}} "${source}" -o ${name}.${build}.ptx
      DEPENDS "${source}" kernels/row.cuh
      VERBATIM)
    list(APPEND compiled_ptx ${name}.${build}.ptx)
  endforeach()
endforeach()
add_custom_target(differential_ptx DEPENDS ${compiled_ptx})

file(GLOB sources CONFIGURE_DEPENDS cases/*.cpp harness/*.cpp)
add_library(differential_cases STATIC ${sources})
add_dependencies(differential_cases differential_ptx)
target_include_directories(differential_cases PUBLIC .)
target_include_directories(differential_cases SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(differential_cases PUBLIC kerndock_test_support ${CMAKE_DL_LIBS})
target_compile_definitions(differential_cases
  INTERFACE KERNDOCK_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
kerndock_test_code(differential_cases)

add_executable(differential_recorder recorder/main.cpp recorder/workers.cpp)
target_link_libraries(differential_recorder PRIVATE differential_cases)
kerndock_test_code(differential_recorder)

kerndock_add_tests(differential LIBRARIES differential_cases kerndock_ptx)
