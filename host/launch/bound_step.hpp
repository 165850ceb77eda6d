#pragma once

#include <memory>
#include <set>
#include <span>

#include "loader/modules/module.hpp"
#include "loader/op_call.hpp"

namespace kerndock::launch {

/// One tensor that a step takes.
struct Operand {
  /// The buffer's name. Operands with one name are one piece of memory.
  std::string buffer;
  /// The tensor's type. For an output, it is the type that the buffer has after the step.
  TensorType type;
  bool read = false;
  bool written = false;
  /// Whether the step fills only the first rows of this output, and reports how many.
  bool bounded = false;
  /// How the tensor is divided or combined when the step is split.
  Role role = Role::rows;
  /// Whether its elements lie apart, so that its address and its size give no range of memory.
  bool has_gaps = false;
};

/// An elementwise step with fewer rows than this is split by elements instead.
inline constexpr int64_t fewest_elementwise_rows = 256;

/// What a kernel's code may do beyond what its step declares. The sets hold operand indexes.
struct HiddenEffects {
  /// The operands that count as read-only, but that the kernel may write.
  std::set<size_t> may_write;
  /// The operands that the kernel stores to and never reads.
  std::set<size_t> only_stores;
  /// Whether the kernel may write a `__device__` variable of its module.
  bool writes_variables = false;
};

/// An op or a kernel with its dtypes, shapes and values settled, so that only the addresses of its
/// operands are missing. A Launcher runs it, any number of times.
class BoundStep {
 public:
  /// Where each operand lies in memory, in the order of `operands`.
  using Addresses = std::span<std::byte* const>;

  virtual ~BoundStep() = default;

  std::vector<Operand> operands;
  /// The buffers that a fused step computes but never stores, with the types that they get.
  std::map<std::string, TensorType> intermediates;
  /// Whether planning had to guess a value, because it reads what earlier steps compute.
  bool guessed = false;

  /// The number of rows along which the step can be split, if it can.
  std::optional<size_t> rows;
  /// The number of rows above and below that one row's result depends on.
  size_t halo = 0;
  /// Returns the same step bound to `count` rows from `first` on, as if they were the whole
  /// tensors. Several threads may call this at once.
  virtual std::unique_ptr<BoundStep> for_rows(size_t first, size_t count) const = 0;

  /// Loads code and creates state, so that the time of the first run is the kernel's own.
  virtual void warm_up(device::Stream& stream) = 0;
  /// Enqueues one run on `stream`. Callers go through a Launcher.
  virtual void run(device::Stream& stream, Addresses addresses) = 0;

  /// Returns the least number of bytes that one run moves through memory, and its operations.
  virtual loader::Amounts amounts() const = 0;

  /// Returns what an elementwise step computes, or nullopt if the step cannot be fused.
  virtual std::optional<fusion::Graph> graph() const { return std::nullopt; }
  /// Tells a step whose graph has checks where to note a failure.
  virtual void set_fault_record(device::Stream& /*stream*/, fusion::FaultRecord& /*record*/) {}

  /// Returns an op's call, or null for any other step.
  virtual loader::OpCall* call() { return nullptr; }
  const loader::OpCall* call() const { return const_cast<BoundStep*>(this)->call(); }
  /// Runs an op's host reference. The addresses must be in host memory.
  virtual void run_reference(Addresses /*addresses*/) {}
  /// Tells an op where to write the real first extent of a bounded output.
  virtual void set_extent_counter(size_t /*operand*/, int64_t* /*counter*/) {}

  /// Returns a kernel's module, or null for any other step.
  virtual loader::Module* module() const { return nullptr; }
  /// Returns the module's variables that a run sets before its launch, each as its mangled name and
  /// the index of the operand that is copied into it.
  virtual std::vector<std::pair<std::string, size_t>> symbols() const { return {}; }
  /// Returns the module's variables that a run sets to values of its own, each as its mangled name
  /// and the bytes that it starts with. Addresses among them are zeros.
  virtual std::vector<std::pair<std::string, std::string>> symbol_values() const { return {}; }
  /// Returns the effects found in a kernel's code, which is analysed at the first call. An op's
  /// code cannot be analysed, so it reports none.
  virtual HiddenEffects hidden_effects() const { return {}; }

  /// Whether any operand that shares this operand's buffer is read, or written. In a step that
  /// works in place, one buffer is both an input and an output.
  bool reads_buffer_of(size_t operand) const;
  bool writes_buffer_of(size_t operand) const;

 protected:
  /// Sets `rows` and `halo`, unless the operands' shapes or roles rule out a split.
  void allow_split(size_t row_count, size_t halo_rows);
};

}  // namespace kerndock::launch
