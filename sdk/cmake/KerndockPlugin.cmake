include("${CMAKE_CURRENT_LIST_DIR}/KerndockBridge.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KerndockEmbed.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/KerndockSeal.cmake")

set(KERNDOCK_CUDA_ARCHITECTURES "75;80;90;100;120" CACHE STRING
  "The GPUs for which plugins carry machine code; others compile the PTX when they first load it")

# Sets OUT to the numbers in the list ARCHITECTURES that this nvcc knows. The list may name GPUs
# newer than the toolkit. Then OUT_FOR_NEWER is the highest architecture that nvcc knows whose PTX
# runs on all of them, and otherwise it is empty.
function(_kerndock_known_architectures out out_for_newer architectures)
  execute_process(COMMAND "${CMAKE_CUDA_COMPILER}" --list-gpu-code OUTPUT_VARIABLE listing)
  string(REGEX MATCHALL "[0-9]+" known "${listing}")
  list(SORT known COMPARE NATURAL ORDER DESCENDING)
  set(kept "")
  set(for_newer "")
  foreach(architecture IN LISTS architectures)
    if(NOT architecture MATCHES "^([0-9]+)([af]?)$")
      message(FATAL_ERROR "\"${architecture}\" is no GPU architecture; give numbers such as 80;90a")
    elseif(CMAKE_MATCH_1 IN_LIST known)
      list(APPEND kept ${architecture})
      continue()
    endif()
    message(VERBOSE "This nvcc cannot build for sm_${architecture}")
    # A suffix, as in 120a, asks for instructions that no older architecture's PTX has.
    foreach(older IN LISTS known)
      if(architecture MATCHES "^[0-9]+$" AND older LESS architecture)
        list(APPEND for_newer ${older})
        break()
      endif()
    endforeach()
  endforeach()
  list(SORT for_newer COMPARE NATURAL)
  list(POP_FRONT for_newer lowest)
  set(${out} "${kept}" PARENT_SCOPE)
  set(${out_for_newer} "${lowest}" PARENT_SCOPE)
endfunction()

function(_kerndock_compile_for_gpus name architectures gpu_only)
  _kerndock_known_architectures(real for_newer "${architectures}")
  if(gpu_only AND (real OR for_newer))
    set(choices ${real} ${for_newer})
    list(GET choices -1 virtual)
    target_compile_definitions(${name} PRIVATE KERNDOCK_OP_FLAGS=KERNDOCK_GPU_ONLY)
  elseif(gpu_only)
    message(FATAL_ERROR "${name}: this nvcc knows none of the architectures \"${architectures}\"")
  elseif(NOT "90a" IN_LIST real)
    set(virtual 80)  # what the emulator runs
  else()
    # The emulator runs this too, as sm_90. Code that is for Hopper alone need compile for no other.
    set(virtual 90a)
    if(NOT architectures STREQUAL "90a")
      list(PREPEND virtual 80)
    endif()
  endif()
  if(MSVC)  # whose linker cannot divert a launch to the emulator
    target_compile_definitions(${name} PRIVATE KERNDOCK_OP_FLAGS=KERNDOCK_GPU_ONLY NOMINMAX=1)
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:/Zc:preprocessor;/utf-8>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=/Zc:preprocessor,/utf-8>")
  endif()

  list(TRANSFORM real PREPEND sm_ OUTPUT_VARIABLE targets)
  list(TRANSFORM virtual PREPEND compute_ OUTPUT_VARIABLE virtual_targets)
  list(APPEND targets ${virtual_targets})
  list(JOIN targets " " targets)
  target_compile_definitions(${name} PRIVATE "KERNDOCK_TARGETS=\"${targets}\"")

  list(TRANSFORM real APPEND -real)
  list(TRANSFORM virtual APPEND -virtual)
  set_target_properties(${name} PROPERTIES CUDA_ARCHITECTURES "${real};${virtual}")
  target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;--expt-relaxed-constexpr>")
  if(CMAKE_CURRENT_FUNCTION_LIST_DIR MATCHES ",")  # at which nvcc cuts a path that has no quotes
    set(headers "$<TARGET_PROPERTY:Kerndock::sdk,INTERFACE_INCLUDE_DIRECTORIES>")
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-I\"${headers}\">")
  endif()
endfunction()

# Adds a library of TYPE, compiled as plugins are. Sets has_bridge unless its sources are all C.
function(_kerndock_add_library name type)
  cmake_parse_arguments(PARSE_ARGV 2 arg "SEPARABLE;GPU_ONLY;NO_LINE_INFO" "" "ARCHITECTURES")
  if(NOT DEFINED arg_ARCHITECTURES AND NOT ARCHITECTURES IN_LIST arg_KEYWORDS_MISSING_VALUES)
    set(arg_ARCHITECTURES "${KERNDOCK_CUDA_ARCHITECTURES}")
  endif()
  add_library(${name} ${type} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE Kerndock::sdk)
  set_target_properties(${name} PROPERTIES
    C_VISIBILITY_PRESET hidden CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)

  set(beyond_c ${arg_UNPARSED_ARGUMENTS})
  list(FILTER beyond_c INCLUDE REGEX "\\.(cu|cpp|cc|cxx)$")
  set(has_bridge "${beyond_c}" PARENT_SCOPE)
  if(NOT beyond_c)
    return()
  elseif(NOT TARGET CUDA::cudart_static)
    message(FATAL_ERROR "${name} needs the CUDA toolkit: put nvcc on PATH, or set CUDACXX to it")
  endif()
  _kerndock_add_bridge()
  _kerndock_compile_for_gpus(${name} "${arg_ARCHITECTURES}" ${arg_GPU_ONLY})
  if(NOT arg_NO_LINE_INFO)
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>")
  endif()
  set_target_properties(${name} PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static
    CUDA_SEPARABLE_COMPILATION ${arg_SEPARABLE} CUDA_RESOLVE_DEVICE_SYMBOLS ${arg_SEPARABLE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    target_compile_options(${name} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-fno-gnu-unique>"
      "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-gnu-unique>")
  endif()
endfunction()

# kerndock_add_plugin(NAME source... [SEPARABLE] [GPU_ONLY] [NO_LINE_INFO] [ARCHITECTURES number...])
# Builds the plugin NAME.so, as the target NAME.
#   SEPARABLE      device code calls device code in other files (nvcc's -rdc)
#   GPU_ONLY       the code compiles for neither compute_80 nor compute_90a; on emu each op's reference stands in
#   NO_LINE_INFO   leaves out -lineinfo, with which the machine code for each GPU holds a copy of
#                  the PTX; messages then give lines of the PTX and not of the source
#   ARCHITECTURES  overrides KERNDOCK_CUDA_ARCHITECTURES. With 90a, the plugin also carries PTX for
#                  that, and with 90a alone it carries none for compute_80
# A plugin whose sources are all C gets plugin.h alone, and needs no CUDA toolkit.
function(kerndock_add_plugin name)
  _kerndock_add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  if(NOT WIN32)
    # One more exported symbol, such as a template's static, and the library could not be unloaded.
    set(map "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugin.map")
    foreach(option "--version-script=${map}" --no-undefined --gc-sections)
      _kerndock_linker_option(${name} PRIVATE "${option}")
    endforeach()
  endif()
  if(has_bridge)
    target_link_libraries(${name} PRIVATE kerndock_bridge)
  endif()
endfunction()

# kerndock_add_static_plugin(TARGET source... [the options of kerndock_add_plugin])
# Builds the same sources as a library to link into an application, which passes its one global
# symbol, kerndock_entry_TARGET, to kerndock_plugin_add_static. The bridge and a CUDA runtime are
# sealed inside, so the application's own CUDA calls and its last error are left alone.
function(kerndock_add_static_plugin name)
  if(WIN32)
    message(FATAL_ERROR "${name}: a static plugin needs the GNU linker and ELF; build a DLL instead")
  elseif(NOT name MATCHES "^[A-Za-z0-9_]+$")
    message(FATAL_ERROR "\"${name}\" becomes part of a C name; use letters, digits and _ alone")
  endif()
  _kerndock_add_library(${name} STATIC ${ARGN})
  set(entry kerndock_entry_${name})
  target_compile_definitions(${name} PRIVATE plugin_entry=${entry})
  if(NOT has_bridge)
    _kerndock_seal(${name} KEEP ${entry})
    return()
  endif()
  # Not linked as a library, which would hand its --wrap options on to the application.
  target_sources(${name} PRIVATE $<TARGET_OBJECTS:kerndock_bridge>)
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(${name} INTERFACE ${CMAKE_DL_LIBS} pthread rt)
  get_target_property(wrap kerndock_bridge KERNDOCK_WRAP_FILE)
  _kerndock_seal(${name} KEEP ${entry} OPTIONS "@${wrap}"
    LIBRARIES $<TARGET_FILE:CUDA::cudart_static>)
endfunction()
