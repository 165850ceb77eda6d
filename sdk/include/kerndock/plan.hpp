#pragma once

#include <algorithm>
#include <kerndock/dtype.hpp>
#include <kerndock/tensor.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kerndock {

/// An op's arguments before any of them has memory. Each output starts with the shape of the first
/// input.
class Plan {
 public:
  Plan(const kerndock_op& op, kerndock_call& call) : op_(op), call_(call) {}

  std::vector<int64_t> shape(std::string_view tensor) const {
    const Extents extents = shape_of(find(tensor));
    return {extents.begin(), extents.end()};
  }

  int64_t size(std::string_view tensor) const { return Tensor<const char>(find(tensor)).size(); }

  template <class T>
  T param(std::string_view name) const {
    return value_of<T>(find(name));
  }

  void set_shape(std::string_view output, const std::vector<int64_t>& shape) {
    require(shape.size() <= KERNDOCK_MAX_RANK, "an output has too many axes");
    kerndock_arg& arg = find(output);
    arg.rank = static_cast<int64_t>(shape.size());
    std::copy(shape.begin(), shape.end(), arg.shape);
  }

  /// For an op that splits: how many rows above and below a row's result depends on.
  void set_halo(int64_t rows) { call_.halo = rows; }

  /// Refuses the step unless `condition` holds. The host adds the place and the inputs' shapes.
  void require(bool condition, const std::string& message) const {
    if (!condition) throw std::invalid_argument(message);
  }

 private:
  kerndock_arg& find(std::string_view name) const {
    for (uint32_t index = 0; index < op_.arg_count; ++index) {
      if (name == op_.args[index]->name) return *call_.args[index];
    }
    throw std::logic_error("the plan uses \"" + std::string(name) + "\", which is no argument");
  }

  const kerndock_op& op_;
  kerndock_call& call_;
};

}  // namespace kerndock
