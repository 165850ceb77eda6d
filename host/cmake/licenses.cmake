# Gathers the licence texts of the libraries that a build holds, from where those libraries are
# installed, into share/doc/kerndock/licenses. Every package is made with that folder. If a text
# cannot be found, the build goes on without the folder, but nothing can be installed or packed.

set(licenses "${PROJECT_BINARY_DIR}/share/doc/kerndock/licenses")
set(missing_licenses "")
file(REMOVE_RECURSE "${licenses}")

# Copies the first file that matches one of the patterns as NAME.txt, unless the user has named
# another file in KERNDOCK_LICENSE_NAME.
function(kerndock_copy_license name)
  set(files "${KERNDOCK_LICENSE_${name}}")
  foreach(pattern IN LISTS ARGN)
    file(GLOB matches "${pattern}")
    list(APPEND files ${matches})
  endforeach()
  if(NOT files)
    set(missing_licenses ${missing_licenses} ${name} PARENT_SCOPE)
    return()
  endif()
  list(GET files 0 file)
  configure_file("${file}" "${licenses}/${name}.txt" COPYONLY NO_SOURCE_PERMISSIONS)
endfunction()

# Copies the text of the library that has HEADER. Debian keeps it under the name of its package,
# for which PACKAGE is a pattern. vcpkg and ./dev windows keep it under the library's name.
function(kerndock_copy_library_license name header package)
  find_file(found_header "${header}" NO_CACHE)
  file(REAL_PATH "${found_header}" found_header)
  string(REGEX REPLACE "/include/.*" "" prefix "${found_header}")
  kerndock_copy_license(${name} "${prefix}/share/doc/${package}/copyright"
    "${prefix}/share/${name}/copyright" "${prefix}/share/${name}-headers/copyright")
  return(PROPAGATE missing_licenses)
endfunction()

# Copies the comment that opens HEADER, for a library that has its notice nowhere else.
function(kerndock_copy_notice name header)
  find_file(found_header "${header}" PATHS ${ARGN} PATH_SUFFIXES cccl
    NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH NO_CACHE)
  set(text "")
  if(found_header)
    file(READ "${found_header}" text LIMIT 8192)
  endif()
  string(REGEX REPLACE "\n(#|[\r\n]*/\\*[*!]).*" "\n" notice "${text}")
  if(notice MATCHES "Copyright")
    file(WRITE "${licenses}/${name}.txt" "${notice}")
  else()
    kerndock_copy_license(${name})
  endif()
  return(PROPAGATE missing_licenses)
endfunction()

kerndock_copy_library_license(boost boost/version.hpp "libboost[0-9]*-dev")
kerndock_copy_library_license(cli11 CLI/CLI.hpp libcli11-dev)
kerndock_copy_library_license(fmt fmt/core.h libfmt-dev)
kerndock_copy_library_license(libcsv csv.h libcsv-dev)
kerndock_copy_library_license(minizip minizip/unzip.h libminizip-dev)
kerndock_copy_library_license(nlohmann-json nlohmann/json.hpp nlohmann-json3-dev)
kerndock_copy_library_license(spdlog spdlog/spdlog.h libspdlog-dev)
if(SKBUILD OR WIN32)
  kerndock_copy_library_license(libjpeg-turbo jpeglib.h "libjpeg*-turbo*-dev")
  kerndock_copy_library_license(libpng png.h libpng-dev)
  kerndock_copy_library_license(libffi ffi.h libffi-dev)
  kerndock_copy_library_license(lz4 lz4.h liblz4-dev)
  kerndock_copy_library_license(zstd zstd.h libzstd-dev)
endif()

# Several notices only name their licence.
set(common /usr/share/common-licenses)
kerndock_copy_license(Apache-2.0 "${common}/Apache-2.0")
kerndock_copy_license(LGPL-2.1 "${common}/LGPL-2.1")

# The toolkit's text is where NVIDIA's installer or ./dev, pip, conda or apt-get has left it.
include("${CMAKE_CURRENT_LIST_DIR}/toolkit_folder.cmake")
kerndock_find_toolkit_folder(toolkit)
set(from_wheel "nvidia_cuda_runtime-*.dist-info/licenses/License.txt")
set(from_conda "pkgs/cuda-cudart*/info/licenses/LICENSE*")
kerndock_copy_license(cuda "${toolkit}/EULA.txt"
  "${toolkit}/*/${from_wheel}" "${toolkit}/../../${from_wheel}"
  "${toolkit}/${from_conda}" "${toolkit}/../../${from_conda}"
  "/usr/share/doc/cuda-cudart-dev-*/copyright" "/usr/share/doc/nvidia-cuda-dev/copyright")
kerndock_copy_notice(nvtx nvtx3/nvToolsExt.h ${CUDAToolkit_INCLUDE_DIRS})

if(NOT MINGW)  # which builds no bundled plugins
  kerndock_copy_notice(cub cub/cub.cuh ${CUDAToolkit_INCLUDE_DIRS})
  kerndock_copy_notice(libcudacxx cuda/std/type_traits ${CUDAToolkit_INCLUDE_DIRS})
  kerndock_copy_notice(thrust thrust/version.h ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(SKBUILD)
  kerndock_copy_license(nanobind "${nanobind_DIR}/../../nanobind-*.dist-info/licenses/LICENSE"
    "${nanobind_DIR}/../../nanobind-*.dist-info/LICENSE")
  kerndock_copy_notice(robin-map tsl/robin_map.h "${nanobind_DIR}/../ext/robin_map/include")
endif()
if(WIN32)
  kerndock_copy_library_license(zlib zlib.h zlib1g-dev)
endif()
if(MINGW)
  kerndock_copy_license(gcc-runtime /usr/share/doc/gcc-mingw-w64-base/copyright)
  kerndock_copy_license(GPL-3 "${common}/GPL-3")
  kerndock_copy_license(mingw-w64 /usr/share/doc/mingw-w64-common/copyright)
  kerndock_copy_license(vcruntime "${KERNDOCK_WINDOWS_LIBRARIES}/share/vcruntime/copyright")
endif()

if(missing_licenses)
  file(REMOVE_RECURSE "${licenses}")
  list(TRANSFORM missing_licenses REPLACE ".+" "-DKERNDOCK_LICENSE_\\0=FILE")
  list(JOIN missing_licenses " " options)
  set(problem "Some licence texts, which an installed Kerndock must carry, were not found.")
  string(APPEND problem " To install or pack this build, configure it with ${options}")
  message(STATUS "${problem}")
  install(CODE "message(FATAL_ERROR [[${problem}]])")
endif()
install(DIRECTORY "${licenses}" DESTINATION share/doc/kerndock)
install(FILES "${PROJECT_SOURCE_DIR}/docs/third-party.md" DESTINATION share/doc/kerndock)
