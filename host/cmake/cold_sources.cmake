include_guard()

# Sets `optimises` to whether this build compiles with -O3.
macro(_kerndock_ask_optimisation)
  set(optimises FALSE)
  if(CMAKE_BUILD_TYPE STREQUAL Release AND CMAKE_CXX_FLAGS_RELEASE MATCHES -O3
      AND NOT KERNDOCK_SANITIZERS)
    set(optimises TRUE)
  endif()
endmacro()

# kerndock_cold_library(NAME)
# Compiles all of the library kerndock_NAME with -O1 in place of -O3, which halves its build time.
function(kerndock_cold_library name)
  _kerndock_ask_optimisation()
  if(optimises)
    target_compile_options(kerndock_${name} PRIVATE -O1)
  endif()
endfunction()

# kerndock_cold_sources(NAME PATTERN... [EXCEPT file...])
# Compiles the matching files of the library kerndock_NAME with -O1 in place of -O3, to shorten
# the build. It is for code that runs once for a job or a file, or that mostly waits for
# the system. The files form a batch of their own, since a batch has one set of options.
function(kerndock_cold_sources name)
  _kerndock_ask_optimisation()
  if(NOT optimises)
    return()
  endif()
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXCEPT")
  file(GLOB cold CONFIGURE_DEPENDS ${arg_UNPARSED_ARGUMENTS})
  list(TRANSFORM arg_EXCEPT PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")
  list(REMOVE_ITEM cold ${arg_EXCEPT})

  set(library kerndock_${name})
  get_target_property(dependencies ${library} LINK_LIBRARIES)
  add_library(${library}_cold OBJECT ${cold})
  target_compile_options(${library}_cold PRIVATE -O1)
  target_include_directories(${library}_cold PRIVATE "${PROJECT_SOURCE_DIR}/host")
  target_link_libraries(${library}_cold PRIVATE ${dependencies})
  set_target_properties(${library}_cold PROPERTIES
    UNITY_BUILD ${KERNDOCK_UNITY_BUILD} OPTIMIZE_DEPENDENCIES ON)

  get_target_property(sources ${library} SOURCES)
  list(REMOVE_ITEM sources ${cold})
  set_property(TARGET ${library} PROPERTY SOURCES ${sources} $<TARGET_OBJECTS:${library}_cold>)
endfunction()
