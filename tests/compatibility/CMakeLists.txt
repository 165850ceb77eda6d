# v1/ and v1_sources/ are what users made with version 1, and its headers. Nothing in them may ever
# be edited.
add_library(abi_layout OBJECT layout.c)
target_link_libraries(abi_layout PRIVATE Kerndock::host)

add_library(kept MODULE v1/kept.c)
set_target_properties(kept PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden)
target_include_directories(kept PRIVATE v1/include)
kerndock_embed_image(kept scale_image v1/scale.ptx)

add_executable(kept_application v1/application.c)
target_include_directories(kept_application BEFORE PRIVATE v1/include)
target_link_libraries(kept_application PRIVATE Kerndock::host kerndock_warnings)

kerndock_add_tests(compatibility LIBRARIES kerndock_command_support)
add_dependencies(compatibility_tests abi_layout kept kept_application vector)
