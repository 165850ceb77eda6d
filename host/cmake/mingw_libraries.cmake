# The libraries in KERNDOCK_WINDOWS_LIBRARIES that find_package would not find by itself. Those in
# C++ are there as the system's headers, whose own packages name libraries built for Linux.

# kerndock_offer_package(PACKAGE TARGET [library...]) answers find_package(PACKAGE).
function(kerndock_offer_package package target)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE "${KERNDOCK_WINDOWS_LIBRARIES}/include")
  target_link_libraries(${target} INTERFACE ${ARGN})
  set(stem "${CMAKE_FIND_PACKAGE_REDIRECTS_DIR}/${package}Config")
  file(CONFIGURE OUTPUT "${stem}.cmake" CONTENT "")
  file(CONFIGURE OUTPUT "${stem}Version.cmake" CONTENT "set(PACKAGE_VERSION_COMPATIBLE TRUE)")
endfunction()

# As headers alone, these two would be compiled again with every file, and spdlog would bring the
# macros of windows.h along.
file(CONFIGURE OUTPUT mingw_libraries/fmt.cpp CONTENT [[
#include <fmt/format-inl.h>
namespace fmt::detail {
template dragonbox::decimal_fp<float> dragonbox::to_decimal(float) noexcept;
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;
template thousands_sep_result<char> thousands_sep_impl(locale_ref);
template char decimal_point_impl(locale_ref);
}
]])
file(CONFIGURE OUTPUT mingw_libraries/spdlog.cpp CONTENT [[
#include <spdlog/common-inl.h>
#include <spdlog/details/backtracer-inl.h>
#include <spdlog/details/log_msg-inl.h>
#include <spdlog/details/log_msg_buffer-inl.h>
#include <spdlog/details/os-inl.h>
#include <spdlog/logger-inl.h>
#include <spdlog/pattern_formatter-inl.h>
#include <spdlog/sinks/sink-inl.h>
#include <spdlog/sinks/wincolor_sink-inl.h>
template class spdlog::sinks::wincolor_sink<spdlog::details::console_mutex>;
template class spdlog::sinks::wincolor_stderr_sink<spdlog::details::console_mutex>;
]])
foreach(library fmt spdlog)
  add_library(mingw_${library} STATIC "${PROJECT_BINARY_DIR}/mingw_libraries/${library}.cpp")
  target_include_directories(mingw_${library} SYSTEM PRIVATE "${KERNDOCK_WINDOWS_LIBRARIES}/include")
  kerndock_offer_package(${library} ${library}::${library} mingw_${library})
endforeach()
target_link_libraries(mingw_spdlog PRIVATE mingw_fmt)
target_compile_definitions(mingw_spdlog PUBLIC SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)

kerndock_offer_package(Boost Boost::headers)
kerndock_offer_package(CLI11 CLI11::CLI11)
kerndock_offer_package(nlohmann_json nlohmann_json::nlohmann_json)
set(CMAKE_DISABLE_FIND_PACKAGE_MPI ON)

set(dlls zlib.dll libpng16.dll jpeg8.dll ffi-8.dll lz4.dll zstd.dll vcruntime140.dll)
list(TRANSFORM dlls PREPEND "${KERNDOCK_WINDOWS_LIBRARIES}/bin/")
file(COPY ${dlls} DESTINATION "${PROJECT_BINARY_DIR}/bin")
install(FILES ${dlls} DESTINATION bin)
