#pragma once

#include "job/space.hpp"
#include "steps/kernel_action.hpp"
#include "store/tunings.hpp"

namespace kerndock::plan {

/// What can be chosen in a step: the parameters of its "tune" key, and its op's tunables. It makes
/// the step's action for any choice.
class Tunable {
 public:
  /// All must outlast the Tunable. `plugin` is null for a kernel.
  struct Origin {
    const job::Step& step;
    const job::Job& job;
    const steps::Variables& variables;
    loader::PluginPtr plugin;
  };

  /// `buffers` and `locals` are as the step first finds them.
  Tunable(Origin origin, const steps::Buffers& buffers, steps::Locals locals,
          const device::Info& device);

  const store::TuningKey& key() const { return key_; }
  const Config& defaults() const { return defaults_; }

  /// A digest of the plugin, or of the module's sources as they now are, with the headers that any
  /// value of a parameter brings in.
  std::string code_digest() const;

  /// An error if a module's `config` is no choice among the values that the step lists.
  void require_listed(const Config& config) const;

  /// Whether the tuner may choose the block of an op that heeds it.
  bool leaves_block_open() const;

  /// `more` are further parameters, of which the job's conditions know nothing.
  job::Space space(const std::vector<job::Parameter>& more = {}) const;

  /// A kernel's can be bound once `modules` are loaded.
  std::unique_ptr<steps::Action> action(const Config& config, steps::Modules& modules) const;

  /// Those of the job's parameters that are numbers, as the step's values see them.
  steps::Locals locals_for(const Config& config) const;

 private:
  steps::Scope scope() const { return {origin_.variables, buffers_, locals_}; }
  Choice evaluate(const job::Var& value) const;
  void read_tune_key(const job::Tune& tune);
  job::Value with_vars_written_out(const job::Value& condition) const;
  void choose_defaults();
  store::TuningKey key_of_tuned_step(const device::Info& device) const;

  Origin origin_;
  steps::Buffers buffers_;
  steps::Locals locals_;
  std::vector<job::Parameter> parameters_;
  std::vector<job::Value> conditions_;
  Config defaults_;
  store::TuningKey key_;
};

}  // namespace kerndock::plan
