# The bridge: the library that sends a plugin's CUDA calls to a GPU or to the emulator. It is built
# from source, against the same toolkit as the plugin, so that it knows every function in it.

# Hands one option to the linker. LINKER: and -Wl would cut a path at its commas.
function(_kerndock_linker_option target scope option)
  string(REPLACE "," "$<COMMA>" option "${option}")
  target_link_options(${target} ${scope} "$<HOST_LINK:--for-linker=${option}>")
endfunction()

# Lists the runtime's functions in FOLDER: runtime_functions.inc for the bridge's source, and
# wrap.rsp for the linker.
function(_kerndock_list_runtime_functions folder)
  get_target_property(runtime CUDA::cudart_static IMPORTED_LOCATION)
  execute_process(COMMAND "${CMAKE_NM}" --defined-only --extern-only "${runtime}"
    OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T cuda[A-Za-z0-9_]+" symbols "${symbols}")
  list(TRANSFORM symbols REPLACE "^ T " "")
  # Takes a struct by value, and a connection that only a wrapped function can make.
  list(REMOVE_ITEM symbols cudaEGLStreamProducerPresentFrame)

  file(CONFIGURE OUTPUT "${folder}/declarations.cpp" CONTENT "#include <cuda_runtime_api.h>\n")
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -E -P ${includes} "${folder}/declarations.cpp"
    OUTPUT_VARIABLE declared COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "cuda[A-Za-z0-9_]+ *\\(" declared "${declared}")
  list(TRANSFORM declared REPLACE " *\\($" "")

  set(wrappers "")
  foreach(symbol IN LISTS symbols)
    string(REGEX REPLACE "_pt(sz|ds)$" "" function "${symbol}")
    if(function IN_LIST declared)
      string(APPEND wrappers "KERNDOCK_WRAP(${symbol}, ${function})\n")
    elseif(symbol MATCHES "^cuda(Profiler|GL|EGL|VDPAU|Graphics|EventCreateFromEGL)")
      string(APPEND wrappers "KERNDOCK_WRAP_UNDECLARED(${symbol})\n")
    else()  # kept only for programs built with an older toolkit
      list(REMOVE_ITEM symbols ${symbol})
    endif()
  endforeach()
  file(CONFIGURE OUTPUT "${folder}/runtime_functions.inc" CONTENT "${wrappers}")

  list(APPEND symbols
    __cudaRegisterFatBinary __cudaRegisterFunction __cudaRegisterVar __cudaRegisterManagedVar
    __cudaInitModule __cudaPushCallConfiguration __cudaPopCallConfiguration __cudaGetKernel
    __cudaLaunchKernel __cudaLaunchKernel_ptsz)
  list(TRANSFORM symbols PREPEND --wrap=)
  list(JOIN symbols "\n" options)
  file(CONFIGURE OUTPUT "${folder}/wrap.rsp" CONTENT "${options}\n")
endfunction()

function(_kerndock_add_bridge)
  if(TARGET kerndock_bridge)
    return()
  endif()
  set(generated "${CMAKE_BINARY_DIR}/kerndock_bridge")
  get_target_property(folder Kerndock::sdk KERNDOCK_BRIDGE_DIR)
  if(MSVC)  # whose linker has no --wrap
    set(sources "${folder}/current.cpp" "${folder}/emu_calls.cpp" "${folder}/registry.cpp")
  else()
    file(GLOB sources "${folder}/*.cpp")
  endif()
  add_library(kerndock_bridge STATIC EXCLUDE_FROM_ALL ${sources})
  set_target_properties(kerndock_bridge PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden ARCHIVE_OUTPUT_DIRECTORY "${generated}"
    KERNDOCK_WRAP_FILE "${generated}/wrap.rsp")
  target_compile_features(kerndock_bridge PUBLIC cxx_std_20)
  target_include_directories(kerndock_bridge PRIVATE "${generated}")
  target_include_directories(kerndock_bridge SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(kerndock_bridge PUBLIC Kerndock::sdk PRIVATE CUDA::cudart_static)
  if(MSVC)
    target_compile_options(kerndock_bridge PRIVATE /wd5030)  # about a hint to GCC's optimiser
    return()
  endif()
  _kerndock_list_runtime_functions("${generated}")
  target_compile_options(kerndock_bridge PRIVATE
    -O2 -ffunction-sections -fdata-sections -Wno-deprecated-declarations)
  # A launch passes through most of the files. The hundreds of wrappers would be slow to optimise.
  set_target_properties(kerndock_bridge PROPERTIES UNITY_BUILD ON)
  set_source_files_properties("${folder}/wrappers.cpp" PROPERTIES COMPILE_OPTIONS -O1)
  _kerndock_linker_option(kerndock_bridge INTERFACE "@${generated}/wrap.rsp")
endfunction()
