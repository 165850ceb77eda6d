set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/kerndock/plugins")
kerndock_add_subdirectories()

get_directory_property(folders SUBDIRECTORIES)
foreach(folder IN LISTS folders)
  cmake_path(GET folder FILENAME plugin)
  if(NOT TARGET ${plugin})  # it needs a library that is missing here
    continue()
  endif()
  add_dependencies(kerndock_all ${plugin})
  install(TARGETS ${plugin} LIBRARY DESTINATION lib/kerndock/plugins)
endforeach()
