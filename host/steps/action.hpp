#pragma once

#include <memory>
#include <span>

#include "launch/bound_step.hpp"
#include "steps/buffers.hpp"

// The common interface of the kinds of step: a plugin's op, a module's kernel, a library's
// function, an `eval`, and a run of fused steps.
namespace kerndock::steps {

/// The op, kernel or function that a step runs, before its values and shapes are known. bind()
/// turns it into a BoundStep.
class Action {
 public:
  virtual ~Action() = default;

  /// The name in messages, such as "vector.add" or "damp<float> in mine.cu".
  std::string title;
  /// The names that the step's expressions use.
  Mentions mentions;
  /// For a kernel, the locals and the buffers whose values went into its compiled code.
  std::set<std::string> compiled_from;
  bool has_reference = false;
  /// Whether the numbers that the step is given can decide the shapes of its outputs.
  bool shapes_by_values = false;
  bool gpu_only = false;
  /// Whether its runs may be recorded into a CUDA graph.
  bool capturable = true;

  /// Evaluates the step's values and checks its arguments against the current buffers.
  virtual std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                                  const Buffers& buffers) const = 0;
  /// Identifies the place outside the job's buffers where its runs can find data: a kernel's
  /// module, or an op that has state. Returns null if there is no such place.
  virtual const void* state_holder() const = 0;
  /// Whether its runs may leave data in the state_holder() for later steps to find.
  virtual bool changes_state() const = 0;
  /// Undoes what its runs have left outside the job's buffers, so that the job can start again.
  /// Returns false if they may have done something that cannot be undone, such as printing.
  virtual bool undo_runs() const { return capturable; }
  /// Return a kernel's module and the request that it is loaded from, or null for any other step.
  virtual const loader::Module* module() const { return nullptr; }
  virtual const loader::ModuleRequest* module_request() const { return nullptr; }
  /// Returns a digest of the plugin's or the library's file, or of the module's sources.
  virtual std::string build() const = 0;
};

/// Adds the names that a launch's expressions use to `into`.
void collect(const job::Launch& launch, const Variables& variables, Mentions& into);

/// Evaluates a launch and checks it against the limits. A value that is not yet known counts as 1.
/// If `any_empty` says that a buffer is empty, the grid may have no blocks, and is then left out.
loader::LaunchRequest evaluate(const job::Launch& launch, const Scope& scope, bool any_empty);

std::optional<Dim3> evaluate_cluster(const job::Launch& launch, const Scope& scope);

}  // namespace kerndock::steps
