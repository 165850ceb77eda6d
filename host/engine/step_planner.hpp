#pragma once

#include "engine/kernel_action.hpp"
#include "engine/plan.hpp"

namespace kerndock::engine {

/// Takes the buffers' types through a job's steps, as a run takes their contents.
class StepPlanner {
 public:
  StepPlanner(const job::Job& job, const Variables& variables, const PlanContext& context,
              const Buffers& before_steps);

  std::vector<PlannedStep> plan(Buffers& buffers);

  size_t step_count() const { return step_count_; }
  /// Every repeat's index, at its first value, and every tuned parameter.
  const Locals& indexes() const { return all_indexes_; }

 private:
  std::vector<PlannedStep> prepare(const std::vector<job::Step>& steps, const Buffers& buffers);
  void declare_split_names(const job::Step& step, const Buffers& buffers);
  loader::PluginPtr plugin_of(const job::Step& step);
  void set_action(PlannedStep& step, std::unique_ptr<Action> action, const Scope& scope) const;
  void tune(PlannedStep& step, const Buffers& buffers);
  void walk(std::vector<PlannedStep>& steps, Buffers& buffers);
  void walk_action(PlannedStep& step, Buffers& buffers);
  void walk_repeat(PlannedStep& step, Buffers& buffers);
  void walk_pass(PlannedStep& step, Buffers& buffers, int64_t pass);
  void check_new_name(const std::string& name, const std::string& place) const;
  void add_local(const job::Text& name, int64_t value, const Buffers& buffers);
  bool any_is_local(const std::set<std::string>& names) const;

  const job::Job& job_;
  const Variables& variables_;
  const PlanContext& context_;
  loader::SearchPath search_path_;
  std::map<std::string, loader::PluginPtr> plugins_;  // one version for the whole job
  Modules modules_;
  Locals locals_;
  Locals all_indexes_;
  std::map<std::string, bool> has_tunings_;  // by op
  size_t step_count_ = 0;
};

}  // namespace kerndock::engine
