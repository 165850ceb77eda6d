# The targets under libFuzzer are a project of their own, in libfuzzer/.
kerndock_add_tests(fuzz LIBRARIES kerndock_tuning kerndock_ptx)

add_library(seed_library MODULE seeds/library.c)
add_dependencies(fuzz_tests seed_library)
target_compile_definitions(fuzz_tests PRIVATE "KERNDOCK_SEEDS=\"${CMAKE_CURRENT_SOURCE_DIR}/seeds\"")
