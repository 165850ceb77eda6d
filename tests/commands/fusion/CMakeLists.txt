kerndock_add_tests(fusion LIBRARIES kerndock_command_support)
# With machine code, so that on such a GPU the unfused ops run what nvcc has made of them.
kerndock_add_plugin(elements elements.cu ARCHITECTURES 90)
foreach(edition 1 2)
  kerndock_add_plugin(plain_elements_${edition} plain_elements.c)
  target_compile_definitions(plain_elements_${edition} PRIVATE EDITION=${edition})
  kerndock_embed_image(plain_elements_${edition} functions plain_functions.cu -DEDITION=${edition})
endforeach()
# The tests install these as they do the fixtures of tests/commands/plugins.
set_target_properties(elements plain_elements_1 plain_elements_2 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/commands/plugins/fixtures")
add_dependencies(fusion_tests kerndock_all elements plain_elements_1 plain_elements_2)
