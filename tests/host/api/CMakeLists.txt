set(sdk "${PROJECT_SOURCE_DIR}/sdk")
set(tests "${PROJECT_SOURCE_DIR}/tests")

# Each is built from the sources of a plugin that is also loaded from a file somewhere.
kerndock_add_static_plugin(example "${sdk}/templates/cuda/example.cu" ARCHITECTURES)
kerndock_add_static_plugin(static_linked
  "${tests}/sdk/fixtures/linked.cu" "${tests}/sdk/fixtures/linked_library.cu"
  SEPARABLE ARCHITECTURES 90)
kerndock_add_static_plugin(static_adder
  "${tests}/commands/plugins/fixtures/adder.c" "${tests}/commands/plugins/fixtures/amount.c")
target_compile_definitions(static_adder PRIVATE AMOUNT=3)

set(static_if_any Kerndock::host)
if(TARGET Kerndock::host_static)
  set(static_if_any Kerndock::host_static)
endif()

kerndock_add_tests(api
  LIBRARIES Kerndock::host kerndock_command_support example static_linked static_adder)
add_dependencies(api_tests vector sdk_features fixture_add_1 fixture_add_2 fixture_openmp knobs forms)
target_compile_definitions(api_tests PRIVATE "KERNDOCK_NM=\"${CMAKE_NM}\"")

# A program for the tests to run. Building it also shows that the headers are strict C99 and C++17.
function(api_program name source)
  add_executable(api_${name} "${source}")
  target_link_libraries(api_${name} PRIVATE kerndock_warnings ${ARGN})
  target_compile_options(api_${name} PRIVATE -O0 -pedantic-errors -Werror)
  set_target_properties(api_${name} PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 17)
  add_dependencies(api_tests api_${name})
endfunction()
api_program(leaver programs/leaver.cpp Kerndock::host)
api_program(busy_leaver programs/busy_leaver.cpp Kerndock::host Threads::Threads)
kerndock_add_plugin(lingering programs/lingering.cpp)
add_dependencies(api_tests lingering)
api_program(add_example "${sdk}/examples/add.c" Kerndock::host)
api_program(iterate_example "${sdk}/examples/iterate.cpp" Kerndock::host)
api_program(one_file_example "${sdk}/examples/static_plugin/one_file.cpp" example ${static_if_any})

kerndock_add_subdirectories()
