foreach(amount 1 2)
  kerndock_add_plugin(reload_${amount} shift.cu)
  target_compile_definitions(reload_${amount} PRIVATE AMOUNT=${amount})
endforeach()
