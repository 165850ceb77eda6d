include_guard()

# Sets OUT to the folder of the toolkit that CMAKE_CUDA_COMPILER belongs to. The compiler's own path
# does not tell, since it may be a script that starts the real nvcc, so nvcc is asked.
function(kerndock_find_toolkit_folder out)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --dryrun -E -x cu nothing.cu
    OUTPUT_QUIET ERROR_VARIABLE steps)
  if(NOT steps MATCHES "#\\$ _HERE_=([^\r\n]+)")
    message(FATAL_ERROR "${CMAKE_CUDA_COMPILER} does not say where it is installed:\n${steps}")
  endif()
  file(TO_CMAKE_PATH "${CMAKE_MATCH_1}" bin)
  file(REAL_PATH "${bin}" bin)
  cmake_path(GET bin PARENT_PATH folder)
  set(${out} "${folder}" PARENT_SCOPE)
endfunction()
