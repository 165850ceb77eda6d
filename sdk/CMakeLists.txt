include(CMakePackageConfigHelpers)

add_library(kerndock_sdk INTERFACE)
add_library(Kerndock::sdk ALIAS kerndock_sdk)
set_target_properties(kerndock_sdk PROPERTIES
  EXPORT_NAME sdk KERNDOCK_BRIDGE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/bridge")
target_include_directories(kerndock_sdk INTERFACE
  "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:include>")

set(package lib/cmake/Kerndock)
write_basic_package_version_file(KerndockConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(TARGETS kerndock_sdk EXPORT KerndockTargets)
install(EXPORT KerndockTargets NAMESPACE Kerndock:: DESTINATION ${package})
install(DIRECTORY include/ DESTINATION include)
install(DIRECTORY cmake/ bridge DESTINATION ${package})
install(DIRECTORY examples templates DESTINATION share/kerndock)
set(schema "${PROJECT_SOURCE_DIR}/configs/job.schema.json")
install(FILES "${schema}" DESTINATION share/kerndock)
install(FILES "${CMAKE_CURRENT_BINARY_DIR}/KerndockConfigVersion.cmake" DESTINATION ${package})

# The build folder is laid out like an installed tree, so it serves as a package too.
set(own_toolkit "")
if(CMAKE_CUDA_COMPILER STREQUAL "${PROJECT_SOURCE_DIR}/build/cuda/bin/nvcc")
  set(own_toolkit "${PROJECT_SOURCE_DIR}/build/cuda")
endif()
file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/${package}/KerndockTargets.cmake" @ONLY CONTENT [[
set(_kerndock_own_toolkit "@own_toolkit@")
if(NOT TARGET Kerndock::sdk)
  add_library(Kerndock::sdk INTERFACE IMPORTED)
  target_include_directories(Kerndock::sdk INTERFACE "@CMAKE_CURRENT_SOURCE_DIR@/include")
endif()
]])
function(kerndock_mirror folder)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/${folder}")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    if(CMAKE_HOST_WIN32)  # where a link needs a privilege
      file(COPY "${file}" DESTINATION "${PROJECT_BINARY_DIR}/${folder}")
    else()
      file(CREATE_LINK "${file}" "${PROJECT_BINARY_DIR}/${folder}/${name}" SYMBOLIC)
    endif()
  endforeach()
endfunction()
file(GLOB files CONFIGURE_DEPENDS cmake/* bridge)
kerndock_mirror(${package} ${files})
kerndock_mirror(share/kerndock "${CMAKE_CURRENT_SOURCE_DIR}/templates" "${schema}")

# `cpack` in the build folder makes the installed tree into a .tar.gz.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME kerndock)
  set(CPACK_GENERATOR TGZ)
  string(TOLOWER "${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_SYSTEM_NAME)
  include(CPack)
endif()
