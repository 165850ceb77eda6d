#pragma once

#include "api/view.hpp"
#include "core/error.hpp"
#include "loader/op_call.hpp"

namespace kerndock::api {

/// What the caller has given for an op's arguments so far.
class Arguments {
 public:
  struct Argument {
    bool bound = false;
    View view;
    size_t first_alias = 0;  // the first argument that is this very array
    std::optional<Number> value;
  };

  explicit Arguments(const loader::Op& op) : op_(op), all_(op.args.size()) {}

  const Argument& operator[](size_t index) const { return all_[index]; }
  size_t size() const { return all_.size(); }
  size_t find(std::string_view name) const;

  void bind(std::string_view name, const kerndock_tensor* tensor, device::Device& device);
  void set(std::string_view name, const std::optional<Number>& value);

  /// Finds which tensors are one array. Refuses other overlaps, and inputs that are missing.
  void settle();
  void require_outputs() const;

  /// Whether `plan`, made for what the last keep() saw, is right for these too.
  bool fit(const loader::OpCall& plan) const;
  void keep() { kept_ = all_; }

  /// With `count`, each tensor is that many elements in a row.
  std::vector<loader::ArgumentBinding> given(std::optional<int64_t> count = {}) const;

 private:
  Error missing(size_t index) const;
  void find_alias(size_t index);

  const loader::Op& op_;
  std::vector<Argument> all_;
  std::vector<Argument> kept_;
};

}  // namespace kerndock::api
