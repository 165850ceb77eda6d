#include "results/stand_ins.hpp"

#include <algorithm>

#include "expr/syntax.hpp"
#include "launch/launcher.hpp"

namespace kerndock::results {
namespace {

/// Follows the results of stand-ins forwards through a job's steps.
class StandInTracker {
 public:
  StandInTracker(const plan::Plan& plan, const Report& report) : plan_(plan), report_(report) {
    for (const plan::PlannedStep& step : plan.steps) follow(step);
  }

  /// Returns the stand-in that a check depends on, or null if there is none.
  const plan::PlannedStep* origin_of(const job::Check& check) const {
    if (const plan::PlannedStep* origin = find(contents_, check.buffer.text)) return origin;
    const auto* equals = std::get_if<job::Value>(&check.expected);
    return equals != nullptr ? origin_of(equals->expression) : nullptr;
  }

 private:
  /// For each buffer that depends on a stand-in, one such step.
  using Origins = std::map<std::string, const plan::PlannedStep*>;

  static const plan::PlannedStep* find(const Origins& origins, const std::string& name) {
    const auto found = origins.find(name);
    return found != origins.end() ? found->second : nullptr;
  }

  /// Returns the stand-in that a buffer's shape may depend on. Only an op with a bounded output, or
  /// with a value that reads elements, lets a stand-in decide a shape. The plan leaves such shapes
  /// open.
  const plan::PlannedStep* origin_of_shape(const std::string& name) const {
    return plan_.open_shapes.contains(name) ? find(ever_, name) : nullptr;
  }

  const plan::PlannedStep* origin_of(const expr::Expression& expression) const {
    steps::Mentions mentions;
    plan_.variables->collect(expression, mentions);
    std::vector<const expr::Expression*> expressions{&expression};
    for (const std::string& name : mentions.names) {
      const steps::Variables::Var* var = plan_.variables->find(name);
      if (var != nullptr && var->expression) expressions.push_back(&*var->expression);
    }
    for (const expr::Expression* one : expressions) {
      for (const expr::Node& node : one->syntax().nodes) {
        if (node.initial) continue;
        const bool is_extent =
            node.kind == expr::Node::Kind::size || node.kind == expr::Node::Kind::shape;
        const plan::PlannedStep* origin =
            is_extent ? origin_of_shape(node.name) : find(contents_, node.name);
        if (origin != nullptr) return origin;
      }
    }
    return nullptr;
  }

  const plan::PlannedStep* origin_of_inputs(const plan::PlannedStep& step) const {
    for (const std::string& name : step.reads) {
      const bool reads_elements =
          step.action->mentions.elements || step.operand_names.contains(name);
      const plan::PlannedStep* origin =
          reads_elements ? find(contents_, name) : origin_of_shape(name);
      if (origin != nullptr) return origin;
    }
    const auto state = states_.find(step.action->state_holder());
    return state != states_.end() ? state->second : nullptr;
  }

  void set_origin(const std::set<std::string>& buffers, const plan::PlannedStep* origin) {
    for (const std::string& name : buffers) {
      if (origin == nullptr) {
        contents_.erase(name);
      } else {
        contents_[name] = origin;
        ever_[name] = origin;
      }
    }
  }

  void follow(const plan::PlannedStep& step) {
    if (!step.action) return follow_repeat(step);
    const StepReport& run = report_.steps[step.number];
    if (run.runs == 0) return;
    const plan::PlannedStep* origin = run.ran.empty() ? origin_of_inputs(step) : &step;
    set_origin(step.writes, origin);
    if (origin != nullptr && step.action->changes_state())
      states_.emplace(step.action->state_holder(), origin);
  }

  /// Follows a repeat's body until nothing changes. The number of passes is not known here, so a
  /// buffer depends on a stand-in if it does so after any number of passes.
  void follow_repeat(const plan::PlannedStep& step) {
    const auto& repeat = std::get<job::Repeat>(step.spec->action);
    const auto extent = [&] { return contents_.size() + ever_.size() + states_.size(); };
    const plan::PlannedStep* decides_passes = origin_of(repeat.count.expression);
    size_t before = 0;
    do {
      before = extent();
      const Origins earlier = contents_;
      for (const plan::PlannedStep& inner : step.body) follow(inner);
      for (const auto& [first, second] : repeat.swaps) {
        const plan::PlannedStep* of_first = find(contents_, first.text);
        set_origin({first.text}, find(contents_, second.text));
        set_origin({second.text}, of_first);
      }
      if (decides_passes == nullptr && repeat.condition) {
        decides_passes = origin_of(repeat.condition->expression);
      }
      if (decides_passes != nullptr) set_origin(step.writes, decides_passes);
      contents_.insert(earlier.begin(), earlier.end());
    } while (extent() != before);
  }

  const plan::Plan& plan_;
  const Report& report_;
  Origins contents_;
  /// Unlike `contents_`, this also keeps the buffers that a later step has overwritten.
  Origins ever_;
  std::map<const void*, const plan::PlannedStep*> states_;
};

}  // namespace

void find_stand_ins(const plan::Plan& plan, const device::Info& device, Report& report) {
  plan::for_each_action(plan.steps, [&](const plan::PlannedStep& step) {
    if (!step.stands_in(device)) return;
    launch::require_reference(step.action->has_reference, step.label);
    report.steps[step.number].ran = "reference";
  });
}

void mark_unverified_checks(const plan::Plan& plan, Report& report) {
  if (std::ranges::all_of(report.steps, [](const StepReport& step) { return step.ran.empty(); })) {
    return;
  }
  const StandInTracker tracker(plan, report);
  for (size_t index = 0; index < plan.checks.size(); ++index) {
    CheckReport& check = report.checks[index];
    const plan::PlannedStep* origin = tracker.origin_of(*plan.checks[index].spec);
    if (origin == nullptr || !check.failure.empty()) continue;
    check.unverified = fmt::format(
        "it depends on {}, whose reference stood in for its kernels; run the job on a GPU",
        origin->label);
  }
}

}  // namespace kerndock::results
