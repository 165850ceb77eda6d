find_package(ZLIB REQUIRED)
kerndock_add_tests(files LIBRARIES kerndock_command_support ZLIB::ZLIB)

add_library(accidents MODULE accidents.c)
target_link_libraries(accidents PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(files_tests accidents vector)
