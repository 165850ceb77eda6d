#pragma once

#include <array>

#include "interpreter.hpp"

namespace kerndock::python {

/// A tensor, with room for the shape that it points to.
struct OwnedTensor {
  kerndock_tensor tensor;
  std::array<int64_t, KERNDOCK_MAX_RANK> shape;
};

/// A library of arrays whose ordinary cases are served with no frame of Python. Whatever is unusual
/// is declined, with no error, and left to the package's Python code.
class Framework {
 public:
  virtual ~Framework() = default;

  /// Returns the framework whose own array type `array` has, or null. Python introduces each
  /// framework when it first meets one of its arrays.
  static Framework* of(nb::handle array);

  /// Whether work on its arrays simply happens, with nothing to trace or differentiate it.
  virtual bool is_eager() const { return true; }
  /// Whether an array's memory is all there is to it, with no gradient to follow and no lazy sign.
  virtual bool is_plain(nb::handle /*array*/) const { return true; }
  /// Describes an array, or declines it. The result is good while the array is not changed.
  virtual bool read(nb::handle array, OwnedTensor& into) const = 0;
  /// Returns its current stream on the tensor's device.
  virtual void* stream(const kerndock_tensor& tensor) const = 0;
  /// Makes an array of the type and the kind of device of `wanted`, or returns an invalid object.
  /// It is on the current GPU. If that is not the host's, the call declines it.
  virtual nb::object make(const kerndock_tensor& wanted) const = 0;
  /// Tells it that one of its arrays is being written.
  virtual void note_write(nb::handle /*array*/) const {}
};

void bind_frameworks(nb::module_& module);

}  // namespace kerndock::python
