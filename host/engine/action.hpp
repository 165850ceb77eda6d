#pragma once

#include <memory>
#include <span>

#include "engine/buffers.hpp"
#include "loader/call.hpp"
#include "loader/modules/module.hpp"

// A plugin's op and a module's kernel, made into the same kind of step.
namespace kerndock::engine {

struct Operand {
  std::string buffer;
  TensorType type;  // of an output, as the step leaves it
  bool read = false;
  bool written = false;
  bool bounded = false;
  Role role = Role::rows;
};

/// Where an operand is for one run.
struct Placement {
  std::byte* data = nullptr;
  int64_t* extent = nullptr;  // for a bounded output
};

/// What a kernel's code may do beyond what its step declares. Operands go by their indexes.
struct HiddenEffects {
  /// The operands that count as read-only, but that it may write.
  std::set<size_t> may_write;
  /// The operands that it stores to and never reads.
  std::set<size_t> only_stores;
  /// Whether it may write a `__device__` variable of its module.
  bool writes_variables = false;
};

/// A step with its values and shapes settled. Placements follow the order of its operands.
class Work {
 public:
  virtual ~Work() = default;

  std::vector<Operand> operands;
  /// While planning: a value had to be guessed, because it reads what earlier steps compute.
  bool guessed = false;

  /// How many rows it may be split into; nothing if it has to run whole.
  std::optional<size_t> rows;
  size_t halo = 0;
  /// The same work on some of those rows, as if they were all. Threads may ask at once.
  virtual std::unique_ptr<Work> for_rows(size_t first, size_t count) const = 0;

  /// Loads code and makes state, so that the run's time is the kernel's.
  virtual void warm_up(device::Device& device) = 0;
  virtual void run(device::Device& device, std::span<const Placement> placements) = 0;
  /// Only if the action has a reference.
  virtual void run_reference(std::span<const Placement> /*placements*/) {}
  /// What the user should know after the first run, if anything.
  virtual std::string warning() const { return {}; }

  /// An op's code cannot be read, so it has none. A kernel's is read at the first call.
  virtual HiddenEffects hidden_effects() const { return {}; }
  /// Null for an op.
  virtual loader::Module* module() const { return nullptr; }
  /// The module's variables that a run sets first: each one's mangled name, and its operand.
  virtual std::vector<std::pair<std::string, size_t>> symbols() const { return {}; }

  /// Null for a kernel.
  virtual const loader::Call* call() const { return nullptr; }
  virtual loader::Amounts amounts() const = 0;
};

class Action {
 public:
  virtual ~Action() = default;

  /// "vector.add", or "damp<float> in mine.cu"
  std::string title;
  /// The names that its values use.
  Mentions mentions;
  /// Of a kernel: the locals, and the buffers with their elements, that went into its code.
  std::set<std::string> compiled_from;
  bool has_reference = false;
  bool gpu_only = false;
  bool capturable = true;

  /// Holds the step against the buffers as they are now.
  virtual std::unique_ptr<Work> bind(const Scope& scope, const Buffers& buffers) const = 0;
  /// Identifies where its runs can find data besides the job's buffers: a kernel's module, or an op
  /// that has state. Null if there is no such place.
  virtual const void* state_holder() const = 0;
  /// Whether its runs may leave data there, for later steps to find.
  virtual bool changes_state() const = 0;
  /// Undoes what its runs have left outside the job's buffers, so that the job can start again.
  /// Returns false if they may have done something that cannot be undone, such as printing.
  virtual bool undo_runs() const { return capturable; }
  /// Null for an op.
  virtual const loader::Module* module() const { return nullptr; }
  virtual const loader::ModuleRequest* module_request() const { return nullptr; }
  /// A digest of the plugin's file, or of the module's sources.
  virtual std::string build() const = 0;
};

/// Lets `work` split into `rows`, if its operands allow that.
void allow_split(Work& work, size_t rows, size_t halo);

void collect(const job::Launch& launch, const Variables& variables, Mentions& into);

/// Evaluates a launch and holds it to the limits. What is not yet known counts as 1.
/// Where a buffer is empty, a grid may come to no blocks, and is then left out.
loader::LaunchRequest evaluate(const job::Launch& launch, const Scope& scope, bool any_empty);

}  // namespace kerndock::engine
