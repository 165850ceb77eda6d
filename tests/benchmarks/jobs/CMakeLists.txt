foreach(peer IN ITEMS bare_launch device_copy streamed_add)
  add_executable(${peer} ${peer}.cu)
  set_target_properties(${peer} PROPERTIES CUDA_ARCHITECTURES "${KERNDOCK_CUDA_ARCHITECTURES};80-virtual")
endforeach()
