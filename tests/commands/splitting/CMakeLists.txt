# Steps go into graphs if they are quick, which none is while other tests take turns on the GPU.
kerndock_add_tests(splitting ALONE "On/Graphs.*/cuda:On/RepeatedRuns.*/cuda"
  LIBRARIES kerndock_command_support)
kerndock_add_plugin(waits waits.cu ARCHITECTURES)
foreach(amount 1 2)
  kerndock_add_plugin(claims_${amount} claims.c)
  target_compile_definitions(claims_${amount} PRIVATE AMOUNT=${amount})
  target_include_directories(claims_${amount} PRIVATE "${PROJECT_SOURCE_DIR}/tests")
endforeach()
# The tests install these as they do the fixtures of tests/commands/plugins.
set_target_properties(waits claims_1 claims_2 PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/commands/plugins/fixtures")
add_dependencies(splitting_tests kerndock_all waits claims_1 claims_2)
