#pragma once

#include <kerndock/host.h>

#include <algorithm>
#include <cstring>
#include <string_view>
#include <vector>

#include "api/exit.hpp"
#include "core/error.hpp"

// Helpers that turn exceptions into the C API's results, and check what its callers pass.
namespace kerndock::api {

/// The findings of a sanitizer in a call, which give KERNDOCK_JOB_FAILED.
class SanitizerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Keeps `message` for kerndock_last_error, and returns `result`.
kerndock_result fail(kerndock_result result, std::string_view message) noexcept;

/// Calls fail() with the result and the message of the exception that is being handled.
kerndock_result fail_with_exception() noexcept;

/// Runs `body`, and turns an exception into a result. Once the process is exiting, it fails without
/// running `body`.
template <class Body>
kerndock_result guarded(Body&& body) noexcept {
  const ActiveCall active;
  if (active.is_too_late()) return fail(KERNDOCK_PLUGIN_ERROR, exiting_message);
  try {
    std::forward<Body>(body)();
    return KERNDOCK_OK;
  } catch (...) {
    return fail_with_exception();
  }
}

/// Runs the `body` of a function that destroys a handle, and so has no result. It does nothing for
/// a null handle, or once the process is exiting, when the system frees everything.
template <class Body>
void ending(const void* handle, Body&& body) noexcept {
  if (handle != nullptr && !process_is_exiting()) guarded(std::forward<Body>(body));
}

/// Returns `pointer`. Null is an error, which names the `parameter`.
template <class T>
T* non_null(T* pointer, const char* parameter) {
  if (pointer == nullptr) throw input_error("\"{}\" is null", parameter);
  return pointer;
}

/// Zeroes a required output parameter and returns it, so that it holds zero if the function fails.
template <class T>
T& result(T* pointer, const char* parameter) {
  return *non_null(pointer, parameter) = T{};
}

/// Zeroes those of the output parameters that are not null.
template <class... T>
void clear(T*... pointers) {
  ((pointers != nullptr ? void(*pointers = T{}) : void()), ...);
}

/// Returns a struct that starts with struct_size. Refuses null, and a size that is too small.
template <class T>
const T& sized(const T* pointer, const char* parameter) {
  if (non_null(pointer, parameter)->struct_size < sizeof(T)) {
    throw input_error("the struct_size of \"{}\" is {}; set it to the struct's sizeof, {}",
                      parameter, pointer->struct_size, sizeof(T));
  }
  return *pointer;
}

/// Copies a struct that starts with struct_size and has grown since it had `first_size` bytes.
template <class T>
T grown(const T* pointer, size_t first_size, const char* parameter) {
  const size_t size = non_null(pointer, parameter)->struct_size;
  if (size < first_size) return sized(pointer, parameter);
  T copy{};
  std::memcpy(&copy, pointer, std::min(size, sizeof copy));
  return copy;
}

/// Copies an array of texts.
std::vector<std::string> read_texts(const char* const* texts, uint64_t count,
                                    const char* parameter);

/// Refuses any flag that is not in `known`.
void check_flags(uint64_t flags, uint64_t known);

/// Returns a copy of `text`, which the application frees with kerndock_free_text.
char* give_text(std::string_view text);

}  // namespace kerndock::api
