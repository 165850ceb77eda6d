#pragma once

#include <memory>
#include <span>

#include "launch/bound_step.hpp"
#include "steps/buffers.hpp"

// A plugin's op and a module's kernel, made into the same kind of step.
namespace kerndock::steps {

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
  virtual std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                                  const Buffers& buffers) const = 0;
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

void collect(const job::Launch& launch, const Variables& variables, Mentions& into);

/// Evaluates a launch and holds it to the limits. What is not yet known counts as 1.
/// Where a buffer is empty, a grid may come to no blocks, and is then left out.
loader::LaunchRequest evaluate(const job::Launch& launch, const Scope& scope, bool any_empty);

}  // namespace kerndock::steps
