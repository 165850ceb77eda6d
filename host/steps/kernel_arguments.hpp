#pragma once

#include "loader/modules/module.hpp"
#include "steps/action.hpp"

namespace kerndock::steps {

/// The arguments of a kernel or of a library's function, packed as bytes and checked against
/// whatever is known about the parameters' types.
class KernelArguments {
 public:
  /// Packs `args`, and adds each buffer among them to the operands of `bound`. `callee` is "kernel"
  /// or "function", for messages.
  KernelArguments(const std::vector<job::KernelArg>& args, const loader::Kernel& kernel,
                  std::string_view callee, const Scope& scope, const Buffers& buffers,
                  launch::BoundStep& bound);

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

  std::string_view callee_;
  std::vector<std::vector<std::byte>> parameters_;
  std::vector<Address> addresses_;
  std::vector<void*> pointers_;
};

/// Refuses the step at `place` unless it gives `name` as many arguments as that takes.
void check_argument_count(const std::string& place, const std::string& name,
                          const loader::Kernel& kernel, size_t given);

/// Returns what one run moves and computes. Unless the step says otherwise, each buffer moves once,
/// since a pointer does not tell whether it is both read and written.
loader::Amounts amounts_of(const job::Amounts& stated, const std::vector<launch::Operand>& operands,
                           const Scope& scope);

/// These two functions add the names that the expressions use to `into`.
void collect(const job::KernelArg& arg, const Variables& variables, Mentions& into);
void collect(const job::Amounts& amounts, const Variables& variables, Mentions& into);

}  // namespace kerndock::steps
