kerndock_add_tests(ptx LIBRARIES kerndock_ptx)
target_compile_definitions(ptx_tests PRIVATE KERNDOCK_PTX_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}/kernels")

# Has nvcc make OUTPUT of kernels/SOURCE with the remaining arguments.
function(compile_for_emu output source)
  set(path "${CMAKE_CURRENT_SOURCE_DIR}/kernels/${source}")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_CUDA_COMPILER}" -std=c++20 ${ARGN} "${path}" -o "${output}"
    DEPENDS "${path}"
    VERBATIM)
  target_sources(ptx_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/${output}")
endfunction()

foreach(name IN ITEMS arrays control hazards)
  compile_for_emu(${name}.ptx ${name}.cu -ptx -arch=compute_80 -lineinfo)
  compile_for_emu(${name}.debug.ptx ${name}.cu -ptx -arch=compute_80 -G)
endforeach()

compile_for_emu(around_80.fatbin one.cu -fatbin --no-compress -gencode=arch=compute_80,code=sm_80
  -gencode=arch=compute_75,code=compute_75 -gencode=arch=compute_80,code=compute_80
  -gencode=arch=compute_90,code=compute_90)
compile_for_emu(above_80.fatbin one.cu -fatbin --no-compress
  -gencode=arch=compute_90,code=compute_90 -gencode=arch=compute_86,code=compute_86)
compile_for_emu(compressed.fatbin one.cu -fatbin -Xfatbin=-compress-all -arch=compute_80)
set(for_speed "")
if(CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  set(for_speed --compress-mode=speed)
endif()
compile_for_emu(quickly_compressed.fatbin one.cu -fatbin -Xfatbin=-compress-all ${for_speed}
  -arch=compute_80)
compile_for_emu(machine.fatbin one.cu -fatbin -gencode=arch=compute_80,code=sm_80)
compile_for_emu(machine.cubin one.cu -cubin -arch=sm_80)
