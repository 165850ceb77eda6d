#pragma once

#include "loader/libraries/library.hpp"
#include "plan/plan.hpp"
#include "steps/kernel_action.hpp"

namespace kerndock::plan {

/// Plans a job's steps. It carries the buffers' types through the steps, as a run carries their
/// contents.
class StepPlanner {
 public:
  StepPlanner(const job::Job& job, const steps::Variables& variables, const PlanContext& context,
              const steps::Buffers& before_steps);

  /// Plans all the steps, and leaves `buffers` with their final types.
  std::vector<PlannedStep> plan(steps::Buffers& buffers);

  size_t step_count() const { return step_count_; }
  /// Returns every repeat's index at its first value, the names that splits declare, and every
  /// tuned parameter.
  const steps::Locals& indexes() const { return all_indexes_; }

 private:
  /// Creates the planned steps and their actions, so that each module can be compiled once for all
  /// its steps. A step with a "tune" key gets its action later, in tune().
  std::vector<PlannedStep> prepare(const std::vector<job::Step>& steps,
                                   const steps::Buffers& buffers);
  void declare_split_names(const job::Step& step, const steps::Buffers& buffers);
  /// These two functions return null for a step of another kind.
  loader::PluginPtr plugin_of(const job::Step& step);
  loader::LibraryPtr library_of(const job::Step& step, const steps::Buffers& buffers);
  std::unique_ptr<steps::Action> untuned_action(const job::Step& step, const steps::Scope& scope,
                                                const steps::Buffers& buffers);
  void set_action(PlannedStep& step, std::unique_ptr<steps::Action> action,
                  const steps::Scope& scope) const;
  void tune(PlannedStep& step, const steps::Buffers& buffers);
  /// Binds the steps in order, which checks them and gives their outputs types.
  void walk(std::vector<PlannedStep>& steps, steps::Buffers& buffers);
  void walk_action(PlannedStep& step, steps::Buffers& buffers);
  void walk_repeat(PlannedStep& step, steps::Buffers& buffers);
  void walk_pass(PlannedStep& step, steps::Buffers& buffers, int64_t pass);
  void check_new_name(const std::string& name, const std::string& place) const;
  void add_local(const job::Text& name, int64_t value, const steps::Buffers& buffers);
  bool any_is_local(const std::set<std::string>& names) const;

  const job::Job& job_;
  const steps::Variables& variables_;
  const PlanContext& context_;
  loader::SearchPath search_path_;
  /// The plugins by name, so that the whole job uses one version of each.
  std::map<std::string, loader::PluginPtr> plugins_;
  /// The libraries by path, so that the steps that call one share its variables.
  std::map<std::filesystem::path, loader::LibraryPtr> libraries_;
  steps::Modules modules_;
  steps::Locals locals_;
  steps::Locals all_indexes_;
  /// For each op, whether the store has tuning results for it.
  std::map<std::string, bool> has_tunings_;
  size_t step_count_ = 0;
};

}  // namespace kerndock::plan
