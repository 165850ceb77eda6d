# How the project's own targets are declared.

include("${CMAKE_CURRENT_LIST_DIR}/cold_sources.cmake")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)

add_library(kerndock_warnings INTERFACE)
if(NOT MSVC)
  target_compile_options(kerndock_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
    # A fused multiply-add would make fills and checks differ between machines.
    "$<$<COMPILE_LANGUAGE:C,CXX>:-ffp-contract=off>"
    # Or else position-independent code could inline none of its own public functions.
    "$<$<COMPILE_LANGUAGE:CXX>:-fno-semantic-interposition>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 sees an overlap in "text" + std::string.
  target_compile_options(kerndock_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:-Wno-restrict>")
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # GCC would otherwise spend a tenth of a batch's time on collecting its own garbage.
  target_compile_options(kerndock_warnings INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:--param=ggc-min-heapsize=786432>")
endif()

# Sanitized code gets these options on top of the build type's. A target that sets
# KERNDOCK_WITHOUT_SANITIZERS is compiled exactly as it is in a build with no sanitizers.
set(sanitizer_options -Og -g1 -UNDEBUG -fno-sanitize-recover=all)
# The release build shows the warnings, and looking for them again would take an eighth longer.
list(APPEND sanitizer_options -Wno-all -Wno-extra -Wno-shadow)
if("thread" IN_LIST KERNDOCK_SANITIZERS)  # whose tests are too short to repay optimising
  list(APPEND sanitizer_options -O0)
endif()
foreach(sanitizer IN LISTS KERNDOCK_SANITIZERS)
  list(APPEND sanitizer_options -fsanitize=${sanitizer})
  target_link_options(kerndock_warnings INTERFACE "$<HOST_LINK:-fsanitize=${sanitizer}>")
endforeach()
if("undefined" IN_LIST KERNDOCK_SANITIZERS)
  # These checks are a third of the build's time, and a crash or AddressSanitizer shows nearly all
  # that they would find.
  list(APPEND sanitizer_options -fno-sanitize=null -fno-sanitize=object-size -fno-sanitize=vptr)
  # Undefined behaviour runs an illegal instruction, for which AddressSanitizer shows the stack.
  # UBSan's messages would be 50 MB of data, which each process would page in and search for leaks.
  list(APPEND sanitizer_options -fsanitize-undefined-trap-on-error)
endif()
if(KERNDOCK_SANITIZERS)
  set(wanted "$<NOT:$<BOOL:$<TARGET_PROPERTY:KERNDOCK_WITHOUT_SANITIZERS>>>")
  target_compile_options(kerndock_warnings INTERFACE
    "$<$<AND:$<COMPILE_LANGUAGE:C,CXX>,${wanted}>:${sanitizer_options}>")
endif()
if("address" IN_LIST KERNDOCK_SANITIZERS)
  # The sanitizers' tables hold a million pointers, which would be relocated at every start.
  target_link_options(kerndock_warnings INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<HOST_LINK:-no-pie>>")
endif()

# kerndock_find_library(NAME HEADER FILES name... [LINK target...])
# Makes the target NAME::NAME for a small C library that has no CMake package.
function(kerndock_find_library name header)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "FILES;LINK")
  find_path(${name}_INCLUDE_DIR ${header} REQUIRED)
  find_library(${name}_LIBRARY NAMES ${arg_FILES} REQUIRED)
  add_library(${name}::${name} UNKNOWN IMPORTED GLOBAL)
  set_target_properties(${name}::${name} PROPERTIES
    IMPORTED_LOCATION "${${name}_LIBRARY}"
    INTERFACE_INCLUDE_DIRECTORIES "${${name}_INCLUDE_DIR}"
    INTERFACE_LINK_LIBRARIES "${arg_LINK}")
endfunction()

# Has TARGET look for shared libraries in FOLDER, which is relative to its own. The build folder
# gets the same search path as an installed tree, since the NuGet package is made from either.
function(kerndock_look_for_libraries target folder)
  set_target_properties(${target} PROPERTIES INSTALL_RPATH "$ORIGIN/${folder}"
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# Adds every folder below the current one that has a CMakeLists.txt.
function(kerndock_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

# kerndock_host_library(NAME [DEPENDS folder...] [LIBRARIES target...] [EXCEPT subfolder])
# Makes host/NAME the library kerndock_NAME, without the subfolder. DEPENDS must stand in earlier rows of
# KERNDOCK_HOST_ROWS, and the build fails if a file includes from any other folder.
function(kerndock_host_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXCEPT" "DEPENDS;LIBRARIES")
  set(above "")
  foreach(row IN LISTS KERNDOCK_HOST_ROWS)
    separate_arguments(row)
    if(name IN_LIST row)
      break()
    endif()
    list(APPEND above ${row})
  endforeach()
  foreach(folder IN LISTS arg_DEPENDS)
    if(NOT folder IN_LIST above)
      message(FATAL_ERROR "host/${name} may not depend on host/${folder}, only on: ${above}")
    endif()
  endforeach()

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.hpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  if(WIN32)
    list(FILTER sources EXCLUDE REGEX "/posix/[^/]+$")
  else()
    list(FILTER sources EXCLUDE REGEX "/windows/[^/]+$")
  endif()
  set(checker "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_includes.cmake")
  add_custom_command(OUTPUT includes.checked
    COMMAND "${CMAKE_COMMAND}" "-DFILES=${sources}" "-DALLOWED=${name};${arg_DEPENDS}" -P "${checker}"
    COMMAND "${CMAKE_COMMAND}" -E touch includes.checked
    DEPENDS ${sources} "${checker}"
    COMMENT "Checking what host/${name} includes"
    VERBATIM)

  # As part of the library, the check would make its files wait for every library that it links.
  add_custom_target(kerndock_${name}_includes DEPENDS includes.checked)

  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "/${name}/${arg_EXCEPT}/[^/]+$")
  endif()
  add_library(kerndock_${name} STATIC ${sources})
  add_dependencies(kerndock_${name} kerndock_${name}_includes)
  # Most of a file's compile time goes into headers and their templates, which a batch shares.
  set_target_properties(kerndock_${name} PROPERTIES UNITY_BUILD ${KERNDOCK_UNITY_BUILD})
  target_include_directories(kerndock_${name} PUBLIC "${PROJECT_SOURCE_DIR}/host")
  list(TRANSFORM arg_DEPENDS PREPEND kerndock_)
  target_link_libraries(kerndock_${name} PUBLIC kerndock_warnings ${arg_DEPENDS} ${arg_LIBRARIES})
endfunction()
