#include "steps/fused_action.hpp"

#include "launch/bound_graph.hpp"

namespace kerndock::steps {
namespace {

class FusedAction final : public Action {
 public:
  FusedAction(std::vector<std::shared_ptr<const Action>> members,
              std::set<std::string> buffer_names, std::set<std::string> intermediates)
      : members_(std::move(members)), intermediates_(std::move(intermediates)) {
    title = "fused";
    mentions.names = std::move(buffer_names);
    mentions.elements = members_.front()->mentions.elements;
    shapes_by_values = std::ranges::any_of(members_, &Action::shapes_by_values);
  }

  std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                          const Buffers& buffers) const override {
    try {
      return bind_members(scope, buffers);
    } catch (const Error&) {  // The step that is at fault reports it when it runs alone.
      return nullptr;
    }
  }

  const void* state_holder() const override { return nullptr; }
  bool changes_state() const override { return false; }
  std::string build() const override { return {}; }

 private:
  std::unique_ptr<launch::BoundStep> bind_members(const Scope& scope, const Buffers& before) const {
    Buffers buffers = before.snapshot({mentions.names});
    bool is_guess = false;
    std::optional<fusion::Graph> joined;
    std::optional<double> flops = 0;
    for (const std::shared_ptr<const Action>& member : members_) {
      const auto bound =
          joined ? member->bind(scope.with(buffers, {}), buffers) : member->bind(scope, before);
      is_guess = is_guess || bound->guessed;
      std::optional<fusion::Graph> graph = bound->graph();
      if (!graph || (joined && !joined->can_append(*graph))) return nullptr;
      for (const fusion::Output& output : graph->outputs())
        buffers.set_type(output.buffer, output.type);
      if (joined) {
        joined->append(*graph);
      } else {
        joined = std::move(graph);
      }
      const std::optional<double> own_flops = bound->amounts().flops;
      flops = flops && own_flops ? std::optional(*flops + *own_flops) : std::nullopt;
    }

    for (const std::string& name : intermediates_) joined->discard(name);
    auto bound = std::make_unique<launch::BoundGraph>(*std::move(joined), kept_kernels_, flops);
    for (const std::string& name : intermediates_) {
      bound->intermediates[name] = buffers.find(name)->type;
    }
    bound->guessed = is_guess || before.any_provisional(mentions.names);
    return bound;
  }

  std::vector<std::shared_ptr<const Action>> members_;
  std::set<std::string> intermediates_;
  mutable fusion::KeptKernels kept_kernels_;
};

}  // namespace

std::unique_ptr<Action> make_fused_action(std::vector<std::shared_ptr<const Action>> members,
                                          std::set<std::string> buffer_names,
                                          std::set<std::string> intermediates) {
  return std::make_unique<FusedAction>(std::move(members), std::move(buffer_names),
                                       std::move(intermediates));
}

}  // namespace kerndock::steps
