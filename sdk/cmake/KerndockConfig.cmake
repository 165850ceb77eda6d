# find_package(Kerndock) gives kerndock_add_plugin, and turns on CUDA if there is a toolkit.
# With COMPONENTS c, for a plugin in plain C, it turns on no language.
#
# It also gives the embedding library: Kerndock::host, Kerndock::host_static, and the bundled
# plugins' folder as Kerndock_PLUGIN_DIR. With COMPONENTS host it gives only those.

include("${CMAKE_CURRENT_LIST_DIR}/KerndockTargets.cmake")
set_target_properties(Kerndock::sdk PROPERTIES KERNDOCK_BRIDGE_DIR "${CMAKE_CURRENT_LIST_DIR}/bridge")
include("${CMAKE_CURRENT_LIST_DIR}/KerndockHost.cmake")
if(Kerndock_FIND_COMPONENTS STREQUAL "host")
  return()
endif()

# The toolkit's own folder is often not on PATH. A toolkit that ./dev installed for a build folder
# comes before PATH, since it was installed because no other here fits the driver.
find_program(KERNDOCK_NVCC nvcc
  HINTS "${CUDAToolkit_ROOT}" ENV CUDA_PATH "${_kerndock_own_toolkit}"
  PATHS /usr/local/cuda PATH_SUFFIXES bin)
if(NOT CMAKE_CUDA_COMPILER AND DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER "$ENV{CUDACXX}" CACHE FILEPATH "CUDA compiler")
elseif(NOT CMAKE_CUDA_COMPILER AND KERNDOCK_NVCC)
  set(CMAKE_CUDA_COMPILER "${KERNDOCK_NVCC}" CACHE FILEPATH "CUDA compiler")
endif()
if(CMAKE_CUDA_COMPILER AND NOT "c" IN_LIST Kerndock_FIND_COMPONENTS)
  enable_language(CXX)
  include("${CMAKE_CURRENT_LIST_DIR}/KerndockCuda.cmake")
endif()
include("${CMAKE_CURRENT_LIST_DIR}/KerndockPlugin.cmake")
