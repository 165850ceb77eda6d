find_program(KERNDOCK_TUTORIAL_PYTHON python3)

set(test Tutorial.ItsCommandsDoWhatThePageShows)
add_test(NAME ${test}
  COMMAND "${KERNDOCK_TUTORIAL_PYTHON}" "${CMAKE_CURRENT_SOURCE_DIR}/tutorial_test.py"
    $<TARGET_FILE:kerndock> "${CMAKE_COMMAND}" "${CMAKE_CUDA_COMPILER}")
if(NOT KERNDOCK_TUTORIAL_PYTHON)
  set_tests_properties(${test} PROPERTIES DISABLED TRUE)
endif()
