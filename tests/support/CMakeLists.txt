add_library(kerndock_test_support INTERFACE)
target_include_directories(kerndock_test_support INTERFACE "${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(kerndock_test_support INTERFACE kerndock_platform GTest::gmock)
