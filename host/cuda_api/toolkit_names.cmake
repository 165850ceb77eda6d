# Lists the names of CUDA's errors and functions, from the toolkit's headers, in generated/*.inc.

# Sets OUT to each match of PATTERN in the toolkit's headers that match the globs after it.
function(kerndock_match_in_toolkit out pattern)
  set(found "")
  foreach(folder IN LISTS CUDAToolkit_INCLUDE_DIRS)
    list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE globs)
    file(GLOB headers ${globs})
    foreach(header IN LISTS headers)
      file(READ "${header}" text)
      string(REGEX MATCHALL "${pattern}" matches "${text}")
      list(APPEND found ${matches})
    endforeach()
  endforeach()
  if(NOT found)
    message(FATAL_ERROR "The CUDA toolkit's ${ARGN} have nothing that matches ${pattern}")
  endif()
  set(${out} "${found}" PARENT_SCOPE)
endfunction()

function(kerndock_write_names file lines)
  list(JOIN lines "\n" text)
  file(CONFIGURE OUTPUT "generated/${file}" CONTENT "${text}\n")
endfunction()

# Each line of these two is {code, "name"}.
kerndock_match_in_toolkit(errors "\n +cuda(Success|Error[A-Za-z]+) *= *[0-9]+" driver_types.h)
list(TRANSFORM errors REPLACE "\n +([A-Za-z]+) *= *([0-9]+)" "{\\2, \"\\1\"},")
kerndock_write_names(runtime_errors.inc "${errors}")
kerndock_match_in_toolkit(errors "\n +CUDA_(SUCCESS|ERROR_[A-Z_]+) *= *[0-9]+" cuda.h)
list(TRANSFORM errors REPLACE "\n +([A-Z_]+) *= *([0-9]+)" "{\\2, \"\\1\"},")
kerndock_write_names(driver_errors.inc "${errors}")

# The runtime's functions in sorted order, without suffixes such as _v2. A program may have been
# built with another toolkit than this one, so those that only some toolkits have are added.
kerndock_match_in_toolkit(functions "CUDARTAPI[ \n]+cuda[A-Za-z0-9]+"
  cuda_runtime_api.h cuda_profiler_api.h cuda_*_interop.h)
list(TRANSFORM functions REPLACE "CUDARTAPI[ \n]+" "")
list(APPEND functions cudaThreadExit cudaThreadSynchronize cudaThreadGetLimit cudaThreadSetLimit
  cudaThreadGetCacheConfig cudaThreadSetCacheConfig cudaLaunchCooperativeKernelMultiDevice
  cudaProfilerStart cudaProfilerStop cudaStreamGetDevice cudaGetDriverEntryPointByVersion
  cudaLibraryLoadData cudaLibraryLoadFromFile cudaLibraryUnload cudaLibraryGetKernel
  cudaLibraryGetGlobal cudaLibraryGetManaged cudaLibraryGetKernelCount cudaLibraryEnumerateKernels
  cudaKernelSetAttributeForDevice cudaMemcpyBatchAsync cudaMemGetDefaultMemPool cudaMemGetMemPool
  cudaMemSetMemPool
  __cudaGetKernel __cudaInitModule __cudaLaunchKernel __cudaPopCallConfiguration
  __cudaPushCallConfiguration __cudaRegisterFatBinary __cudaRegisterFatBinaryEnd
  __cudaRegisterFunction __cudaRegisterHostVar __cudaRegisterManagedVar __cudaRegisterUnifiedTable
  __cudaRegisterVar __cudaUnregisterFatBinary)
list(REMOVE_DUPLICATES functions)
list(SORT functions)
list(TRANSFORM functions REPLACE ".+" "\"\\0\",")
kerndock_write_names(runtime_functions.inc "${functions}")

# Each line is KERNDOCK_DRIVER_FUNCTION(name, version, symbol), for each version of CUDA in which
# the function changed. The symbol is the name at first, and then has _v2, _v3 and so on.
kerndock_match_in_toolkit(typedefs "\\*PFN_cu[A-Za-z0-9]+_v[0-9]+\\)" cuda*Typedefs.h)
list(REMOVE_DUPLICATES typedefs)
list(SORT typedefs COMPARE NATURAL)
set(functions "")
set(previous "")
foreach(typedef IN LISTS typedefs)
  string(REGEX MATCH "PFN_([A-Za-z0-9]+)_v([0-9]+)" matched "${typedef}")
  if(CMAKE_MATCH_1 STREQUAL previous)
    math(EXPR edition "${edition} + 1")
    set(symbol ${CMAKE_MATCH_1}_v${edition})
  else()
    set(edition 1)
    set(symbol ${CMAKE_MATCH_1})
  endif()
  set(previous ${CMAKE_MATCH_1})
  list(APPEND functions "KERNDOCK_DRIVER_FUNCTION(${CMAKE_MATCH_1}, ${CMAKE_MATCH_2}, ${symbol})")
endforeach()
kerndock_write_names(driver_functions.inc "${functions}")
