#include "plan/early_reads.hpp"

#include "expr/syntax.hpp"

namespace kerndock::plan {
namespace {

class EarlyReadFinder {
 public:
  explicit EarlyReadFinder(const Plan& plan) : plan_(plan) {
    for_each_action(plan.steps, [&](const PlannedStep& step) {
      for (const std::string& name : step.writes) {
        const auto spec = plan.job->buffers.find(name);
        if (spec == plan.job->buffers.end()) continue;
        if (spec->second.is_blank || std::holds_alternative<job::Undefined>(spec->second.source)) {
          writers_.emplace(name, &step);
        }
      }
    });
  }

  void check(const job::Buffer& buffer) {
    if (writers_.empty()) return;
    if (buffer.shape) {
      for (const job::Value& extent : *buffer.shape) check(extent.expression, extent.place);
    }
    if (const auto* fill = std::get_if<job::Value>(&buffer.source)) {
      check(fill->expression, fill->place);
    } else if (const auto* random = std::get_if<job::Random>(&buffer.source)) {
      for (const job::Value* value : {&random->first, &random->second, &random->seed}) {
        check(value->expression, value->place);
      }
    } else if (const auto* values = std::get_if<job::Values>(&buffer.source)) {
      for (const auto& element : values->elements) {
        if (const auto* expression = std::get_if<expr::Expression>(&element)) {
          check(*expression, values->place);
        }
      }
    }
  }

 private:
  void check(const expr::Expression& expression, const std::string& place) {
    for (const expr::Node& node : expression.syntax().nodes) {
      const bool names_elements =
          node.kind == expr::Node::Kind::name || node.kind == expr::Node::Kind::subscript;
      if (!names_elements || node.initial) continue;
      if (const auto writer = writers_.find(node.name); writer != writers_.end()) {
        throw input_error(
            "{}: this is worked out before the steps, so \"{}\" would read as zeros and not as "
            "what {} writes; compute it in a later step, as {{\"eval\": ..., \"out\": ...}}",
            place, node.name, writer->second->label);
      }
      const steps::Variables::Var* var = plan_.variables->find(node.name);
      if (var != nullptr && var->expression && seen_vars_.insert(node.name).second) {
        check(*var->expression, place);
      }
    }
  }

  const Plan& plan_;
  /// The buffers that have no contents before the steps, each with the first step that writes it.
  std::map<std::string, const PlannedStep*> writers_;
  std::set<std::string> seen_vars_;
};

}  // namespace

void refuse_early_reads(const Plan& plan) {
  EarlyReadFinder finder(plan);
  for (const auto& [name, buffer] : plan.job->buffers) finder.check(buffer);
}

}  // namespace kerndock::plan
