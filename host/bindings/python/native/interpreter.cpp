#include "interpreter.hpp"

#include <atomic>
#include <chrono>
#include <thread>

namespace kerndock::python {
namespace {

using namespace std::chrono_literals;

std::atomic<int> threads_in_library = 0;
std::atomic<int> forks = 0;

/// Before Python 3.14, a daemon thread that wants the GIL during shutdown is ended by
/// pthread_exit, and unwinding through C++ then aborts the process. Such a thread sleeps here.
template <class Function>
NB_NOINLINE void sleep_if_ended(Function calls_only_c) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(1h);
    }
  } guard;
  calls_only_c();
  guard.returned = true;
}

/// Gives daemon threads time to leave the library before exit() begins. The library waits for them
/// too, but only after the exit handlers of modules that were imported later, such as PyTorch's.
void wait_for_daemons() {
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (threads_in_library > 0 && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace

WithoutGil::WithoutGil() {
  ++threads_in_library;
  thread_ = PyEval_SaveThread();
}

WithoutGil::~WithoutGil() {
  --threads_in_library;
  sleep_if_ended([this] { PyEval_RestoreThread(thread_); });
}

nb::str to_str(std::string_view text) {
  PyObject* const decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(decoded);
}

nb::str take_text(char* text) {
  const std::unique_ptr<char, decltype(&kerndock_free_text)> owner(text, kerndock_free_text);
  return to_str(text != nullptr ? text : "");
}

void raise(kerndock_result result, const nb::str& message) {
  const nb::object types = nb::module_::import_("kerndock._errors").attr("BY_RESULT");
  const nb::object type = types[nb::int_(result)];
  PyErr_SetObject(type.ptr(), message.ptr());
  throw nb::python_error();
}

nb::object call_python(nb::handle function, const CallArguments& arguments) {
  PyObject* result = nullptr;
  sleep_if_ended([&] {
    result = PyObject_Vectorcall(function.ptr(), arguments.values, arguments.positional_count,
                                 arguments.keywords);
  });
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void log(int32_t level, std::string_view message) {
  const nb::object logger = nb::module_::import_("kerndock._errors").attr("logger");
  const char* const method = level == KERNDOCK_LOG_DEBUG  ? "debug"
                             : level == KERNDOCK_LOG_INFO ? "info"
                                                          : "warning";
  call_with(nb::getattr(logger, method), to_str(message));
}

int fork_depth() { return forks; }

void bind_interpreter(nb::module_& module) {
  nb::set_leak_warnings(false);  // a daemon thread's objects are never freed
  Py_AtExit(wait_for_daemons);
  module.def("note_fork", [] {
    ++forks;
    threads_in_library = 0;
  });
}

}  // namespace kerndock::python
