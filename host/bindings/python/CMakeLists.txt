# The wheel is Kerndock's installed tree, as the folder of the package, with the module in it.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
nanobind_add_module(_native STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_native PRIVATE Kerndock::host kerndock_warnings)
set_target_properties(_native PROPERTIES UNITY_BUILD ON INSTALL_RPATH "$ORIGIN/lib")
# An RPATH, unlike a RUNPATH, is inherited by the library and leaves the interpreter's own in force.
# Otherwise the system's libstdc++ would take the place of the newer one that conda's PyTorch needs.
target_link_options(_native PRIVATE "LINKER:--disable-new-dtags")
install(TARGETS _native LIBRARY DESTINATION .)
install(FILES _kerndock_command.py DESTINATION "${SKBUILD_PLATLIB_DIR}")

# Puts into the wheel the libraries that a machine may lack, or have under another soname. It then
# needs only glibc, libstdc++ and zlib. Every installed tree has libcsv already.
install(CODE [[
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "$<TARGET_FILE:kerndock>"
    RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|csv|m|dl|rt|pthread|gcc_s|stdc\\+\\+|z)\\.so")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH "${library}" library)
    file(INSTALL "${library}" DESTINATION "${CMAKE_INSTALL_PREFIX}/lib" TYPE FILE RENAME "${soname}")
  endforeach()
]])

# The command's target does not exist yet.
cmake_language(DEFER DIRECTORY "${PROJECT_SOURCE_DIR}" CALL
  set_property TARGET kerndock APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
