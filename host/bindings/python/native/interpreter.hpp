#pragma once

#include <kerndock/host.h>
#include <nanobind/nanobind.h>

#include <array>
#include <memory>
#include <string_view>
#include <utility>

namespace kerndock::python {

namespace nb = nanobind;

/// Lets other Python threads run while it lives. The library never asks for the GIL, so waiting
/// for the library with the GIL held would be slow, but no deadlock.
class WithoutGil {
 public:
  WithoutGil();
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* thread_;
};

/// A Python object's share of something whose destructor may wait for the device.
template <class T>
class Share {
 public:
  explicit Share(std::shared_ptr<T> pointer) : pointer_(std::move(pointer)) {}
  Share(Share&&) noexcept = default;
  ~Share() {
    if (pointer_.use_count() != 1) return;
    const WithoutGil released;
    pointer_.reset();
  }

  T* operator->() const { return pointer_.get(); }
  const std::shared_ptr<T>& pointer() const { return pointer_; }

 private:
  std::shared_ptr<T> pointer_;
};

/// Bytes that are no UTF-8, as a plugin or a path may have, become U+FFFD.
nb::str to_str(std::string_view text);

/// Takes over text that the library has handed out.
nb::str take_text(char* text);

/// Raises the exception of kerndock._errors that stands for `result`.
[[noreturn]] void raise(kerndock_result result, const nb::str& message);

inline void check(kerndock_result result) {
  if (result != KERNDOCK_OK) raise(result, to_str(kerndock_last_error()));
}

/// The arguments of a call, as Python's vectorcall protocol passes them.
struct CallArguments {
  /// The positional arguments, and then those that have a keyword.
  PyObject* const* values = nullptr;
  size_t positional_count = 0;
  /// A tuple of the keywords, or null if there are none.
  PyObject* keywords = nullptr;
};

/// Calls a function of Python. Safe for a daemon thread at shutdown.
nb::object call_python(nb::handle function, const CallArguments& arguments = {});

/// Does what call_python() does, with positional arguments only.
template <class... Handles>
nb::object call_with(nb::handle function, const Handles&... arguments) {
  const std::array<PyObject*, sizeof...(Handles)> values{arguments.ptr()...};
  return call_python(function, {values.data(), values.size()});
}

/// Hands a message to the logger "kerndock".
void log(int32_t level, std::string_view message);

/// How many forks lie between this process and the one that imported the module.
int fork_depth();

void bind_interpreter(nb::module_& module);

}  // namespace kerndock::python
