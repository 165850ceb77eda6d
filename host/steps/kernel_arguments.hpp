#pragma once

#include "loader/modules/module.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// A kernel's parameters as bytes, checked against all that its module tells of their types.
class KernelArguments {
 public:
  /// Adds the buffers that it is given to `work`'s operands.
  KernelArguments(const std::vector<job::KernelArg>& args, const loader::Kernel& kernel,
                  const Scope& scope, const Buffers& buffers, launch::BoundStep& work);

  /// As cuLaunchKernel takes them, with the buffers' addresses filled in.
  void* const* pointers(launch::BoundStep::Addresses operands);

  /// The parameter that holds an operand's address, if one does.
  std::optional<size_t> parameter_of(size_t operand) const;

 private:
  class Packer;

  struct Address {
    size_t parameter;
    size_t offset;
    size_t operand;
  };

  std::vector<std::vector<std::byte>> parameters_;
  std::vector<Address> addresses_;
  std::vector<void*> pointers_;
};

void collect(const job::KernelArg& arg, const Variables& variables, Mentions& into);

}  // namespace kerndock::steps
