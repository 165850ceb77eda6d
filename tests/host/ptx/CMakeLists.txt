kerndock_add_tests(ptx LIBRARIES kerndock_ptx)
target_compile_definitions(ptx_tests PRIVATE
  KERNDOCK_PTX_BUILT="${CMAKE_CURRENT_BINARY_DIR}"
  KERNDOCK_PTX_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

# Has nvcc make OUTPUT of kernels/SOURCE with the remaining arguments.
function(compile_for_emu output source)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20 ${ARGN} "${path}" -o "${output}"
    DEPENDS "${path}"
    VERBATIM)
  target_sources(ptx_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${output}")
endfunction()

foreach(name IN ITEMS arrays hazards)
  compile_for_emu(${name}.ptx ${name}.cu -ptx -arch=compute_80 -lineinfo)
  compile_for_emu(${name}.debug.ptx ${name}.cu -ptx -arch=compute_80 -G)
endforeach()
