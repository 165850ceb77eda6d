#pragma once

#include "loader/modules/module.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// A kernel's arguments, packed as bytes and checked against whatever its module says about the
/// parameters' types.
class KernelArguments {
 public:
  /// Packs `args`, and adds each buffer among them to the operands of `bound`.
  KernelArguments(const std::vector<job::KernelArg>& args, const loader::Kernel& kernel,
                  const Scope& scope, const Buffers& buffers, launch::BoundStep& bound);

  /// Returns the arguments as cuLaunchKernel takes them, with the buffers' addresses filled in.
  void* const* pointers(launch::BoundStep::Addresses operands);

  /// Returns the index of the parameter that holds an operand's address, if one does.
  std::optional<size_t> parameter_of(size_t operand) const;

 private:
  class Packer;

  /// The place in a parameter's bytes where an operand's address goes.
  struct Address {
    size_t parameter;
    size_t offset;
    size_t operand;
  };

  std::vector<std::vector<std::byte>> parameters_;
  std::vector<Address> addresses_;
  std::vector<void*> pointers_;
};

/// Adds the names that an argument's expressions use to `into`.
void collect(const job::KernelArg& arg, const Variables& variables, Mentions& into);

}  // namespace kerndock::steps
