#include "ordinary_call.hpp"

#include <optional>
#include <span>

#include "frameworks.hpp"

namespace kerndock::python {
namespace {

/// The state of one try_call().
class Attempt {
 public:
  explicit Attempt(OrdinaryCall& op) : op_(op), handle_(op.call->handle()) {}

  nb::object run(const CallArguments& given) {
    if (!gather(given) || !set_launch()) return {};
    const size_t count = op_.arguments.size();
    for (size_t index = 0; index < count; ++index) {
      if (!set_argument(op_.arguments[index], values_[index])) return {};
    }
    if (framework_ == nullptr || !framework_->is_eager()) return {};
    note_writes();
    std::vector<nb::object> made;
    if (!make_outputs(made)) return {};
    op_.call->launch(reinterpret_cast<uintptr_t>(framework_->stream(first_.tensor)));
    return result();
  }

 private:
  static bool is_given(PyObject* value) { return value != nullptr && value != Py_None; }

  bool gather(const CallArguments& given) {
    if (given.positional_count > op_.positional.size()) return false;
    for (size_t position = 0; position < given.positional_count; ++position) {
      values_[op_.positional[position]] = given.values[position];
    }
    const Py_ssize_t keyword_count = given.keywords != nullptr ? PyTuple_Size(given.keywords) : 0;
    for (Py_ssize_t index = 0; index < keyword_count; ++index) {
      PyObject* const name = PyTuple_GetItem(given.keywords, index);
      PyObject* const value = given.values[given.positional_count + index];
      const auto keyword = std::ranges::find(op_.keywords, name, &nb::object::ptr);
      if (keyword == op_.keywords.end()) return false;
      if (std::exchange(values_[keyword - op_.keywords.begin()], value) != nullptr) return false;
    }
    return true;
  }

  /// Returns nullopt for anything but an integer from 1 to 2^31.
  static std::optional<uint32_t> positive(PyObject* value) {
    int overflow = 0;
    const long number = PyLong_CheckExact(value) ? PyLong_AsLongAndOverflow(value, &overflow) : 0;
    if (number < 1 || number > INT32_MAX) return std::nullopt;
    return static_cast<uint32_t>(number);
  }

  static bool read_extents(PyObject* value, kerndock_dim3& into) {
    if (!is_given(value)) return true;
    const bool is_tuple = PyTuple_CheckExact(value);
    const Py_ssize_t count = is_tuple ? PyTuple_Size(value) : 1;
    std::array<uint32_t, 3> extents{1, 1, 1};
    if (count < 1 || count > std::ssize(extents)) return false;
    for (Py_ssize_t axis = 0; axis < count; ++axis) {
      const auto extent = positive(is_tuple ? PyTuple_GetItem(value, axis) : value);
      if (!extent) return false;
      extents[axis] = *extent;
    }
    into = {extents[0], extents[1], extents[2]};
    return true;
  }

  bool set_launch() {
    const std::span options(&values_[op_.arguments.size()], OrdinaryCall::option_count);
    if (!op_.has_launch && std::ranges::none_of(options, is_given)) return true;
    op_.knows_outputs = false;
    kerndock_launch launch{};
    if (is_given(options[OrdinaryCall::shared])) {
      const std::optional<uint32_t> bytes = positive(options[OrdinaryCall::shared]);
      if (!bytes) return false;
      launch.shared = *bytes;
    }
    if (!read_extents(options[OrdinaryCall::grid], launch.grid) ||
        !read_extents(options[OrdinaryCall::block], launch.block) ||
        kerndock_call_set_launch(handle_, &launch) != KERNDOCK_OK) {
      return false;
    }
    op_.has_launch = std::ranges::any_of(options, is_given);
    return true;
  }

  bool set_argument(OrdinaryCall::Argument& argument, PyObject* value) {
    if (!is_given(value)) value = Py_None;
    if (value != Py_None && !argument.is_parameter) {
      argument.value.reset();
      if (argument.is_made) op_.knows_outputs = false;
      return bind(argument, value) && framework_->is_plain(value);
    }
    if (argument.value.is(value)) return true;
    op_.knows_outputs = false;
    argument.value.reset();
    if (!(value != Py_None ? set_value(argument.key.c_str(), value) : leave_out(argument))) {
      return false;
    }
    argument.value = nb::borrow(value);
    return true;
  }

  bool leave_out(OrdinaryCall::Argument& argument) {
    if (argument.is_required) return false;
    argument.bound.forget();
    const char* key = argument.key.c_str();
    return (argument.is_parameter ? kerndock_call_reset(handle_, key)
                                  : kerndock_call_bind(handle_, key, nullptr)) == KERNDOCK_OK;
  }

  bool set_value(const char* key, PyObject* value) {
    if (PyFloat_CheckExact(value)) {
      return kerndock_call_set_real(handle_, key, PyFloat_AsDouble(value)) == KERNDOCK_OK;
    }
    if (PyLong_CheckExact(value) || PyBool_Check(value)) {
      int overflow = 0;
      const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
      return overflow == 0 && kerndock_call_set_integer(handle_, key, number) == KERNDOCK_OK;
    }
    Py_ssize_t size = 0;
    const char* text = PyUnicode_AsUTF8AndSize(value, &size);
    if (text == nullptr) PyErr_Clear();
    return text != nullptr && std::ssize(std::string_view(text)) == size &&
           kerndock_call_set_text(handle_, key, text) == KERNDOCK_OK;
  }

  bool bind(OrdinaryCall::Argument& argument, nb::handle array) {
    const bool is_first = framework_ == nullptr;
    if (is_first) framework_ = Framework::of(array);
    OwnedTensor other;
    OwnedTensor& read = is_first ? first_ : other;
    if (framework_ == nullptr || Framework::of(array) != framework_ ||
        !framework_->read(array, read) || read.tensor.device_kind != first_.tensor.device_kind) {
      return false;
    }
    const bool has_same_type = argument.bound.has_type_of(read.tensor);
    if (has_same_type && argument.bound.has_memory_of(read.tensor)) return true;
    if (!has_same_type) op_.knows_outputs = false;
    argument.bound.forget();
    if (kerndock_call_bind(handle_, argument.key.c_str(), &read.tensor) != KERNDOCK_OK)
      return false;
    argument.bound.remember(read.tensor);
    return true;
  }

  void note_writes() const {
    for (size_t index = 0; index < op_.arguments.size(); ++index) {
      if (op_.arguments[index].is_written && is_given(values_[index])) {
        framework_->note_write(values_[index]);
      }
    }
  }

  bool is_to_make(size_t index) const {
    return op_.arguments[index].is_made && !is_given(values_[index]);
  }

  /// Makes and binds the outputs that are not given. `made` keeps them alive.
  bool make_outputs(std::vector<nb::object>& made) {
    const size_t count = op_.arguments.size();
    const bool are_known = std::exchange(op_.knows_outputs, false);
    for (size_t index = 0; index < count && !are_known; ++index) {
      if (is_to_make(index) && !leave_out(op_.arguments[index])) return false;
    }
    for (size_t index = 0; index < count; ++index) {
      if (!is_to_make(index)) continue;
      OrdinaryCall::Argument& argument = op_.arguments[index];
      made.push_back(are_known ? framework_->make(argument.bound.tensor())
                               : make_planned(argument));
      values_[index] = made.back().ptr();
      if (values_[index] == nullptr || !bind(argument, values_[index])) return false;
    }
    op_.knows_outputs = true;
    return true;
  }

  nb::object make_planned(const OrdinaryCall::Argument& argument) const {
    OwnedTensor planned;
    planned.tensor = {.shape = planned.shape.data(), .device_kind = first_.tensor.device_kind};
    if (kerndock_call_output(handle_, argument.key.c_str(), &planned.tensor.dtype,
                             &planned.tensor.rank, planned.shape.data()) != KERNDOCK_OK) {
      return {};
    }
    return framework_->make(planned.tensor);
  }

  /// Returns the one array that the op writes, or a tuple of several. An absent one is None.
  nb::object result() const {
    const auto count = std::ranges::count_if(op_.arguments, &OrdinaryCall::Argument::is_written);
    if (!op_.returns_outputs || count == 0) return nb::none();
    nb::object arrays = count > 1 ? nb::steal(PyTuple_New(count)) : nb::object();
    Py_ssize_t position = 0;
    for (size_t index = 0; index < op_.arguments.size(); ++index) {
      if (!op_.arguments[index].is_written) continue;
      nb::object array = nb::borrow(values_[index] != nullptr ? values_[index] : Py_None);
      if (count == 1) return array;
      PyTuple_SetItem(arrays.ptr(), position, array.release().ptr());
      ++position;
    }
    return arrays;
  }

  OrdinaryCall& op_;
  kerndock_call_handle handle_;
  /// In the order of OrdinaryCall::keywords. What the caller has not passed is null.
  std::array<PyObject*, OrdinaryCall::most_keywords> values_{};
  const Framework* framework_ = nullptr;
  /// The first array, whose device the others must be on.
  OwnedTensor first_;
};

}  // namespace

nb::object try_call(OrdinaryCall& op, const CallArguments& given) { return Attempt(op).run(given); }

}  // namespace kerndock::python
