# What building for Windows takes, with MSVC or with MinGW.

add_compile_definitions(_WIN32_WINNT=0x0A00 WIN32_LEAN_AND_MEAN NOGDI NOMINMAX=1 _USE_MATH_DEFINES)

if(MSVC)
  # A runtime of its own lets the DLL read narrow paths as UTF-8, whatever its caller's locale.
  set(CMAKE_MSVC_RUNTIME_LIBRARY "MultiThreaded$<$<CONFIG:Debug>:Debug>" CACHE STRING "")
  add_compile_definitions(_CRT_SECURE_NO_WARNINGS _CRT_NONSTDC_NO_WARNINGS)
  add_compile_options(
    # 5030 is for the hints to GCC's optimiser.
    "$<$<COMPILE_LANGUAGE:C,CXX>:/utf-8;/bigobj;/fp:precise;/Zc:preprocessor;/wd5030>"
    # Errors are thrown through the C functions of libpng and libjpeg.
    "$<$<COMPILE_LANGUAGE:CXX>:/permissive-;/Zc:__cplusplus;/EHsc->")
else()
  # GCC assumes a stack aligned for AVX, which on Windows it is not.
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wa,-mbig-obj,-muse-unaligned-vector-move>")
  if(CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
    add_compile_options(
      "$<$<COMPILE_LANGUAGE:CXX>:-include${PROJECT_SOURCE_DIR}/host/platform/windows/utf8_paths.hpp>")
  endif()
  add_link_options(-static)
  enable_language(RC)

  # nvcc still serves for its headers, and to compile kernels to PTX.
  find_program(CMAKE_CUDA_COMPILER NAMES "$ENV{CUDACXX}" nvcc REQUIRED)
  include("${CMAKE_CURRENT_LIST_DIR}/toolkit_folder.cmake")
  kerndock_find_toolkit_folder(toolkit)
  set(CUDAToolkit_INCLUDE_DIRS "${toolkit}/include")
endif()

if(KERNDOCK_WINDOWS_LIBRARIES)
  include("${CMAKE_CURRENT_LIST_DIR}/mingw_libraries.cmake")
endif()

# Gives a program UTF-8 names, long paths, and as much stack as it would have on Linux.
function(kerndock_prepare_for_windows program)
  set(folder "${PROJECT_SOURCE_DIR}/host/platform/windows")
  if(MSVC)
    target_sources(${program} PRIVATE "${folder}/kerndock.manifest")
    target_link_options(${program} PRIVATE /STACK:8388608)
  else()
    target_sources(${program} PRIVATE "${folder}/kerndock.rc")
    target_link_options(${program} PRIVATE LINKER:--stack,8388608)
  endif()
endfunction()
