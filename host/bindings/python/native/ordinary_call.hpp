#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <tuple>
#include <vector>

#include "call.hpp"

namespace kerndock::python {

/// The tensor that an argument was last bound to. In a loop it is mostly the same again, and the
/// call then stays prepared.
class BoundTensor {
 public:
  bool has_type_of(const kerndock_tensor& other) const {
    const auto kind = [](const kerndock_tensor& each) {
      return std::tuple(each.dtype.code, each.dtype.bits, each.dtype.lanes, each.rank,
                        each.device_kind, each.device_index);
    };
    return is_known_ && kind(tensor_) == kind(other) && same_axes(shape_, other.shape);
  }

  /// `other` must have its type.
  bool has_memory_of(const kerndock_tensor& other) const {
    return tensor_.data == other.data &&
           (tensor_.strides == nullptr) == (other.strides == nullptr) &&
           (other.strides == nullptr || same_axes(strides_, other.strides));
  }

  const kerndock_tensor& tensor() const { return tensor_; }

  /// `tensor` must be one that the call has accepted, which limits its rank.
  void remember(const kerndock_tensor& tensor) {
    is_known_ = true;
    tensor_ = tensor;
    tensor_.shape = shape_.data();
    std::copy_n(tensor.shape, tensor.rank, shape_.begin());
    if (tensor.strides == nullptr) return;
    tensor_.strides = strides_.data();
    std::copy_n(tensor.strides, tensor.rank, strides_.begin());
  }

  void forget() { is_known_ = false; }

 private:
  using Axes = std::array<int64_t, KERNDOCK_MAX_RANK>;

  bool same_axes(const Axes& own, const int64_t* others) const {
    for (int32_t axis = 0; axis < tensor_.rank; ++axis) {
      if (own[axis] != others[axis]) return false;
    }
    return true;
  }

  bool is_known_ = false;
  kerndock_tensor tensor_{};
  Axes shape_{}, strides_{};
};

/// An op's signature, and a call of it that only the shortcut uses.
struct OrdinaryCall {
  /// The names of the options come last among `keywords`.
  enum Option : uint8_t { grid, block, shared, option_count };
  static constexpr size_t most_keywords = 32;

  struct Argument {
    /// The name in the op's table.
    std::string key;
    bool is_parameter = false;
    bool is_written = false;
    bool is_required = false;
    /// Whether it is an output that is made unless it is given.
    bool is_made = false;
    BoundTensor bound{};
    /// The number or text that a parameter has, None for an argument that is absent, or null.
    nb::object value{};
  };

  nb::object owner;
  OpCall* call = nullptr;
  std::vector<Argument> arguments;
  /// The interned names of the arguments and the options.
  std::vector<nb::object> keywords;
  /// The indexes of the arguments that may be given by position.
  std::vector<size_t> positional;
  bool returns_outputs = true;
  bool has_launch = false;
  /// Whether the outputs that were made last have the types that the op would plan now.
  bool knows_outputs = false;
  int launches = 0;
};

/// Launches the op with Python's arguments, and returns what it writes. At anything but numbers,
/// texts and the plain arrays of one framework on one device, it returns an invalid object, with no
/// error and nothing launched.
nb::object try_call(OrdinaryCall& op, const CallArguments& given);

}  // namespace kerndock::python
