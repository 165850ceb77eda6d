# The static library, and the files by which CMake and pkg-config find both libraries.

# Adds what LIBRARY links, directly or not, to the caller's lists: own_libraries, which this
# project builds; archives, which are files; and system_flags, for the application's linker.
function(kerndock_gather_libraries library)
  string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" library "${library}")
  if(library IN_LIST seen OR library MATCHES "^(::@|\\$<|$)")
    return()
  endif()
  list(APPEND seen "${library}")
  set(file "${library}")
  if(TARGET ${library})
    get_target_property(type ${library} TYPE)
    get_target_property(imported ${library} IMPORTED)
    set(file "")
    if(imported AND NOT type STREQUAL INTERFACE_LIBRARY)
      get_target_property(file ${library} LOCATION)
    elseif(type STREQUAL STATIC_LIBRARY)
      list(APPEND own_libraries ${library})
      if(TARGET ${library}_cold)  # the part that kerndock_cold_sources has set apart
        list(APPEND own_libraries ${library}_cold)
      endif()
    endif()
    get_property(needs TARGET ${library} PROPERTY INTERFACE_LINK_LIBRARIES)
    foreach(need IN LISTS needs)
      kerndock_gather_libraries("${need}")
    endforeach()
  endif()

  if(file MATCHES "\\.a$")
    list(APPEND archives "${file}")
  elseif(file MATCHES "^(.*)/lib([^/]+)\\.so[.0-9]*$")
    if(NOT CMAKE_MATCH_1 IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
      list(APPEND system_flags "-L${CMAKE_MATCH_1}")
    endif()
    list(APPEND system_flags "-l${CMAKE_MATCH_2}")
  elseif(file MATCHES "^-")
    list(APPEND system_flags "${file}")
  elseif(file)
    list(APPEND system_flags "-l${file}")
  endif()
  return(PROPAGATE seen own_libraries archives system_flags)
endfunction()

function(kerndock_add_static_library)
  kerndock_gather_libraries(kerndock_api)
  list(APPEND system_flags -lstdc++ -lm -lpthread)
  list(TRANSFORM own_libraries REPLACE "(.+)" "$<TARGET_OBJECTS:\\1>")
  add_library(kerndock_static STATIC ${own_libraries})
  add_library(Kerndock::host_static ALIAS kerndock_static)
  set_target_properties(kerndock_static PROPERTIES
    LINKER_LANGUAGE CXX ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
  target_include_directories(kerndock_static INTERFACE "${PROJECT_SOURCE_DIR}/host/api/include")
  target_link_libraries(kerndock_static INTERFACE Kerndock::sdk ${system_flags})
  _kerndock_seal(kerndock_static KEEP "kerndock_*" LIBRARIES ${archives})
  add_dependencies(kerndock_all kerndock_static)
  install(TARGETS kerndock_static ARCHIVE DESTINATION lib)
  return(PROPAGATE system_flags)
endfunction()

# The build folder is laid out like an installed tree, and these files know only relative paths.
function(kerndock_package_file template destination)
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${template}"
    "${PROJECT_BINARY_DIR}/${destination}" @ONLY)
  cmake_path(GET destination PARENT_PATH folder)
  install(FILES "${PROJECT_BINARY_DIR}/${destination}" DESTINATION "${folder}")
endfunction()

set(name kerndock)
set(link_flags -lkerndock)
kerndock_package_file(kerndock.pc.in lib/pkgconfig/kerndock.pc)
if(NOT WIN32 AND NOT KERNDOCK_SANITIZERS)
  kerndock_add_static_library()
  # An application gets the libcsv that travels with Kerndock, so it needs none of its own.
  list(REMOVE_ITEM system_flags -lcsv)
  set(name kerndock-static)
  string(JOIN " " link_flags -lkerndock_static [[-L${libdir}/kerndock]] -l:libcsv.so.3
    [[-Xlinker -rpath=${libdir}/kerndock]] ${system_flags})
  kerndock_package_file(kerndock.pc.in lib/pkgconfig/kerndock-static.pc)
endif()
kerndock_package_file(KerndockHost.cmake.in lib/cmake/Kerndock/KerndockHost.cmake)

set(headers "${PROJECT_BINARY_DIR}/include/kerndock")
file(REMOVE "${headers}")  # a build folder of version 0.1.0 has a file of this name
file(MAKE_DIRECTORY "${headers}")
foreach(header IN ITEMS host/api/include/kerndock/host.h host/api/include/kerndock/host.hpp
    sdk/include/kerndock/plugin.h)
  configure_file("${PROJECT_SOURCE_DIR}/${header}" "${headers}" COPYONLY)
endforeach()
