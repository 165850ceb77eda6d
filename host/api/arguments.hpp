#pragma once

#include "api/view.hpp"
#include "core/error.hpp"
#include "loader/op_call.hpp"

namespace kerndock::api {

/// The tensors and parameter values that the application has given for one op so far.
class Arguments {
 public:
  /// One argument. A tensor has a `view` once it is `bound`, and a parameter may have a `value`.
  struct Argument {
    bool bound = false;
    View view;
    /// The index of the first argument that is this same array, as settle() has found it.
    size_t first_alias = 0;
    std::optional<Number> value;
  };

  explicit Arguments(const loader::Op& op) : op_(op), all_(op.args.size()) {}

  const Argument& operator[](size_t index) const { return all_[index]; }
  size_t size() const { return all_.size(); }
  /// Returns the index of the argument `name`. An unknown name is an error.
  size_t find(std::string_view name) const;

  /// Checks a tensor and binds it to the argument. A null tensor unbinds the argument.
  void bind(std::string_view name, const kerndock_tensor* tensor, device::Device& device);
  /// Sets a parameter. With nullopt, the parameter goes back to its default, if it has one.
  void set(std::string_view name, const std::optional<Number>& value);

  /// Finds which tensors are the same array. Refuses any other overlap with an output, and missing
  /// inputs and parameters.
  void settle();
  /// Refuses an output that is not bound. Planning can do without outputs, but a launch cannot.
  void require_outputs() const;

  /// Whether `plan`, which was made for the arguments at the last keep(), also fits the present
  /// ones.
  bool fit(const loader::OpCall& plan) const;
  /// Remembers the present arguments for fit().
  void keep() { kept_ = all_; }

  /// Returns the arguments as the loader takes them. With `count`, each bound tensor is described
  /// as one axis of that many elements.
  std::vector<loader::ArgumentBinding> given(std::optional<int64_t> count = {}) const;

 private:
  Error missing(size_t index) const;
  void find_alias(size_t index);

  const loader::Op& op_;
  std::vector<Argument> all_;
  std::vector<Argument> kept_;
};

}  // namespace kerndock::api
