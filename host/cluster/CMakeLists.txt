kerndock_host_library(cluster DEPENDS core platform)

# MPI is optional, and so it is linked into a library of its own that only --mpi loads.
find_package(MPI COMPONENTS C QUIET)
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI: --mpi is left out")
  return()
endif()
add_library(kerndock_mpi MODULE adapter/mpi_adapter.c)
target_link_libraries(kerndock_mpi PRIVATE MPI::MPI_C)
set_target_properties(kerndock_mpi PROPERTIES PREFIX "" INSTALL_RPATH_USE_LINK_PATH ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/kerndock")
add_dependencies(kerndock_all kerndock_mpi)
install(TARGETS kerndock_mpi LIBRARY DESTINATION lib/kerndock)
