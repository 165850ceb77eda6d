// The base classes of kerndock.Op and kerndock.Call. They serve the ordinary launches in C++, since
// one frame of Python would add a tenth to a launch's cost, and hand all others to Python.

#include "call.hpp"
#include "frameworks.hpp"
#include "ordinary_call.hpp"
#include "shortcut_type.hpp"

namespace kerndock::python {
namespace {

/// Counts a launch for as long as it lasts. The GIL guards the count.
class Counted {
 public:
  explicit Counted(int& count) : count_(count) { ++count_; }
  ~Counted() { --count_; }
  Counted(const Counted&) = delete;
  Counted& operator=(const Counted&) = delete;

 private:
  int& count_;
};

/// Serves a prepared call that needs no stream ordered and no rows counted.
class CallShortcut {
 public:
  /// `home` gives the stream. `tensor` is None or any of the call's tensors of PyTorch, and
  /// `written` holds those that it writes.
  void open(nb::object call, nb::object home, nb::object outputs, nb::handle tensor,
            nb::tuple written) {
    framework_ = Framework::of(tensor);
    if (framework_ == nullptr && !tensor.is_none()) return;
    call_ = nb::cast<OpCall*>(call);
    owner_ = std::move(call);
    home_ = std::move(home);
    outputs_ = std::move(outputs);
    written_ = std::move(written);
  }

  /// Turns later launches away, and tells whether the earlier ones have returned.
  bool close() {
    call_ = nullptr;
    if (launches_ > 0) return false;
    outputs_.reset();
    written_ = nb::tuple();
    return true;
  }

  nb::object serve(const CallArguments& given) {
    if (given.positional_count != 0 || given.keywords != nullptr || call_ == nullptr) return {};
    const Counted launch(launches_);
    OpCall& call = *call_;
    if (framework_ != nullptr) {
      if (!framework_->is_eager()) return {};
      for (const nb::handle array : written_) framework_->note_write(array);
    }
    call.launch(nb::cast<uintptr_t>(call_python(home_)));
    return outputs_;
  }

 private:
  OpCall* call_ = nullptr;
  const Framework* framework_ = nullptr;
  nb::object owner_, home_, outputs_;
  nb::tuple written_;
  int launches_ = 0;
};

/// Serves the calls of an op on arrays of PyTorch or CuPy, for one thread at a time.
class OpShortcut {
 public:
  /// Each of `arguments` holds the members of an OrdinaryCall::Argument.
  void open(nb::object call, const nb::list& arguments, const nb::list& keywords,
            const nb::list& positional, bool returns_outputs) {
    if (keywords.size() > OrdinaryCall::most_keywords) return;
    auto op = std::make_shared<OrdinaryCall>();
    op->call = nb::cast<OpCall*>(call);
    op->owner = std::move(call);
    op->returns_outputs = returns_outputs;
    for (const nb::handle members : arguments) {
      op->arguments.push_back({nb::cast<nb::bytes>(members[0]).c_str(), nb::cast<bool>(members[1]),
                               nb::cast<bool>(members[2]), nb::cast<bool>(members[3]),
                               nb::cast<bool>(members[4])});
    }
    for (const nb::handle keyword : keywords) op->keywords.push_back(nb::borrow(keyword));
    for (const nb::handle index : positional) op->positional.push_back(nb::cast<size_t>(index));
    op_.swap(op);
  }

  void close() { std::exchange(op_, nullptr); }

  nb::object serve(const CallArguments& given) {
    const std::shared_ptr<OrdinaryCall> op = op_;
    if (!op || op->launches > 0 || op->call->host()->is_inherited()) return {};
    const Counted launch(op->launches);
    return try_call(*op, given);
  }

 private:
  std::shared_ptr<OrdinaryCall> op_;
};

}  // namespace

void bind_shortcuts(nb::module_& module) {
  ShortcutType<CallShortcut>(module, "kerndock._native.CallShortcut")
      .def("_open_shortcut", &CallShortcut::open, nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none(), nb::arg())
      .def("_close_shortcut", &CallShortcut::close);
  ShortcutType<OpShortcut>(module, "kerndock._native.OpShortcut")
      .def("_open_shortcut", &OpShortcut::open)
      .def("_close_shortcut", &OpShortcut::close);
}

}  // namespace kerndock::python
