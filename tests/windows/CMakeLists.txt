if(NOT WIN32)
  return()
endif()
# run.py finds each fixture as NAME.dll in this folder's build folder.
set(shared "${PROJECT_SOURCE_DIR}/tests/commands/plugins/fixtures")
set(CMAKE_WINDOWS_EXPORT_ALL_SYMBOLS ON)

# fixture(NAME PLUGIN|LIBRARY source... [DEFINE definition...] [LINK library...])
function(fixture name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PLUGIN;LIBRARY;DEFINE;LINK")
  if(arg_PLUGIN)
    kerndock_add_plugin(${name} ${arg_PLUGIN})
  else()
    add_library(${name} SHARED ${arg_LIBRARY})
  endif()
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_compile_definitions(${name} PRIVATE ${arg_DEFINE})
  target_include_directories(${name} PRIVATE "${shared}" ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
endfunction()

fixture(example PLUGIN "${PROJECT_SOURCE_DIR}/sdk/templates/c/example.c")
kerndock_embed_image(example kernels "${PROJECT_SOURCE_DIR}/sdk/templates/c/example_kernels.cu")

fixture(add_1 PLUGIN fixtures/adder.c "${shared}/amount.c" DEFINE AMOUNT=1)
fixture(add_2 PLUGIN fixtures/adder.c "${shared}/amount.c" DEFINE AMOUNT=2)
fixture(crash_at_load PLUGIN fixtures/adder.c "${shared}/amount.c" DEFINE AMOUNT=3 CRASH_AT_LOAD)

# The plugin borrower needs middle, which needs bottom.
fixture(bottom LIBRARY "${shared}/amount.c" DEFINE AMOUNT=5 fixture_amount=bottom_amount)
fixture(middle LIBRARY fixtures/middle.c LINK bottom)
fixture(borrower PLUGIN fixtures/adder.c LINK middle)

fixture(scale LIBRARY fixtures/scale.c)

fixture(nvcuda LIBRARY "${shared}/driver.c" DEFINE DRIVER=OLD_GPU)

add_executable(embedder fixtures/embedder.c)
target_link_libraries(embedder PRIVATE Kerndock::host)

if(KERNDOCK_LINK_WITH_LLD)
  # Without a C runtime, the compiler for 64 bits can make one of 32.
  add_custom_command(OUTPUT narrow.dll VERBATIM
    COMMAND "${CMAKE_C_COMPILER}" -m32 -shared -nostdlib -DAMOUNT=1 -Wl,--entry=fixture_amount
            -Wl,-m,i386pe,--Xlink=/safeseh:no ${KERNDOCK_LINK_WITH_LLD}
            "${shared}/amount.c" -o narrow.dll)
  add_custom_target(narrow ALL DEPENDS narrow.dll)
endif()

find_program(KERNDOCK_PYTHON NAMES python3 python REQUIRED)
add_test(NAME windows
  COMMAND "${KERNDOCK_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/run.py" "${PROJECT_BINARY_DIR}")
