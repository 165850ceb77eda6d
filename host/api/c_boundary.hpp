#pragma once

#include <kerndock/host.h>

#include <string_view>

#include "api/exit.hpp"
#include "core/error.hpp"

// Where C meets C++: results for exceptions, and checks of what the caller passes.
namespace kerndock::api {

/// Keeps the text for kerndock_last_error, and returns `result`.
kerndock_result fail(kerndock_result result, std::string_view message) noexcept;

/// The same for the exception that is being handled.
kerndock_result fail_with_exception() noexcept;

template <class Body>
kerndock_result guarded(Body&& body) noexcept {
  if (process_is_exiting()) return fail(KERNDOCK_PLUGIN_ERROR, "the process is exiting");
  try {
    std::forward<Body>(body)();
    return KERNDOCK_OK;
  } catch (...) {
    return fail_with_exception();
  }
}

/// For a destructor: it has no result, and at exit it leaves everything to the system.
template <class Body>
void ending(const void* handle, Body&& body) noexcept {
  if (handle != nullptr && !process_is_exiting()) guarded(std::forward<Body>(body));
}

template <class T>
T* non_null(T* pointer, const char* parameter) {
  if (pointer == nullptr) throw input_error("\"{}\" is null", parameter);
  return pointer;
}

/// Where a function gives something back. It holds zero unless the function succeeds.
template <class T>
T& result(T* pointer, const char* parameter) {
  return *non_null(pointer, parameter) = T{};
}

/// The same for what the caller need not ask for.
template <class... T>
void clear(T*... pointers) {
  ((pointers != nullptr ? void(*pointers = T{}) : void()), ...);
}

/// A struct that starts with struct_size.
template <class T>
const T& sized(const T* pointer, const char* parameter) {
  if (non_null(pointer, parameter)->struct_size < sizeof(T)) {
    throw input_error("the struct_size of \"{}\" is {}; set it to the struct's sizeof, {}",
                      parameter, pointer->struct_size, sizeof(T));
  }
  return *pointer;
}

void check_flags(uint32_t flags, uint32_t known);

/// A copy for kerndock_free_text.
char* give_text(std::string_view text);

}  // namespace kerndock::api
