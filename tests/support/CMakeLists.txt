add_library(kerndock_test_support INTERFACE)
target_include_directories(kerndock_test_support INTERFACE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kerndock_test_support INTERFACE kerndock_platform GTest::gmock)

add_library(kerndock_command_support STATIC command.cpp process.cpp)
target_link_libraries(kerndock_command_support PUBLIC
  kerndock_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(kerndock_command_support PRIVATE
  "KERNDOCK_BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\""
  "KERNDOCK_SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\"")
if(NOT MSVC)
  target_compile_options(kerndock_command_support PRIVATE -O0)
endif()
add_dependencies(kerndock_command_support kerndock)
