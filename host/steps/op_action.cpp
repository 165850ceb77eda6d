#include "steps/op_action.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "launch/bound_op.hpp"
#include "launch/tuned_call.hpp"

namespace kerndock::steps {
namespace {

using loader::ArgKind;

/// The action of a step that calls a plugin's op.
class OpAction final : public Action {
 public:
  OpAction(const job::Step& step, loader::PluginPtr plugin, const Variables& variables,
           Config config)
      : place_(step.place),
        spec_(std::get<job::OpStep>(step.action)),
        plugin_(std::move(plugin)),
        op_(*at(place_ + ".op", [&] { return &plugin_->op(spec_.op); })),
        config_(std::move(config)) {
    title = op_.full_name;
    has_reference = op_.reference != nullptr;
    gpu_only = op_.gpu_only;
    capturable = op_.capturable;
    for (const auto& [name, term] : spec_.args) {
      if (std::ranges::count(op_.args, name, &loader::Arg::name) > 0) continue;
      throw input_error("{}.args: {}: {}", place_, title,
                        unknown_name("argument", name, names_of(op_.args)));
    }
    for (const loader::Arg& arg : op_.args) read_argument(arg, variables);
    collect(spec_.launch, variables, mentions);
  }

  std::unique_ptr<launch::BoundStep> bind(const Scope& scope,
                                          const Buffers& buffers) const override {
    std::vector<loader::ArgumentBinding> given = given_;
    const bool guessed = shapes_may_change(buffers);
    for (size_t index = 0; index < given.size(); ++index) {
      const loader::Arg& arg = op_.args[index];
      if (arg.is_read())
        given[index].type = buffers.get(given[index].buffer, given[index].place).type;
      if (!values_[index]) continue;
      if (fills_with_complex(given)) {
        given[1].value = part_of_value("real", scope);
        given[2].value = part_of_value("imag", scope);
        continue;
      }
      given[index].value = if_known([&] { return scope.number(*values_[index]); });
      if (!given[index].value) given[index].value = guess(arg);
    }
    const bool provisional = settle_provisional(given, buffers) || guessed;
    for (size_t index = 0; index < given.size(); ++index) {
      if (op_.args[index].kind == ArgKind::out) describe_output(given, index, buffers, provisional);
    }
    const bool any_empty = std::ranges::any_of(given, [](const loader::ArgumentBinding& one) {
      return one.type && one.type->size() == 0;
    });
    loader::LaunchRequest launch = evaluate(spec_.launch, scope, any_empty);
    at(place_, [&] { launch::apply_config(config_, op_, launch); });
    auto bound = std::make_unique<launch::BoundOp>(plugin_, op_, std::move(given), launch, place_);
    bound->guessed = guessed;
    return bound;
  }

  const void* state_holder() const override { return changes_state() ? &op_ : nullptr; }
  bool changes_state() const override { return op_.create != nullptr; }
  std::string build() const override { return launch::build_of(*plugin_); }

 private:
  void read_argument(const loader::Arg& arg, const Variables& variables) {
    loader::ArgumentBinding& given =
        given_.emplace_back(loader::ArgumentBinding{place_ + ".args." + arg.name});
    std::optional<job::Value>& value = values_.emplace_back();
    const auto found = spec_.args.find(arg.name);
    if (found == spec_.args.end()) {
      if (arg.default_value) return;
      throw input_error("{}.args: \"{}\" is missing; {} takes {}", place_, arg.name, title,
                        join(names_of(op_.args)));
    }
    if (!arg.is_tensor()) {
      value = found->second.value();
      variables.collect(value->expression, mentions);
    } else if (const auto* name = std::get_if<std::string>(&found->second.content)) {
      given.buffer = *name;
    } else {
      throw input_error("{}: {} needs a buffer's name here, not a number", given.place, title);
    }
  }

  /// Parameters are real, so core.fill (x, value, imag) gets a complex value in two parts.
  bool fills_with_complex(const std::vector<loader::ArgumentBinding>& given) const {
    return title == "core.fill" && is_complex(given[0].type->dtype) && !values_[2];
  }

  Number part_of_value(std::string_view part, const Scope& scope) const {
    const job::Term term{values_[1]->place,
                         fmt::format("{}({})", part, values_[1]->expression.text())};
    return if_known([&] { return scope.number(term.value()); }).value_or(0.0);
  }

  /// Returns a value to plan with for a parameter that is not yet known, or nullopt to use its
  /// default.
  static std::optional<Number> guess(const loader::Arg& arg) {
    if (arg.default_value) return std::nullopt;
    return arg.range ? loader::from_abi(arg.range->first, arg.dtypes[0]) : Number(int64_t{1});
  }

  /// Whether the outputs' shapes may depend on values that planning cannot know. Only an op's plan
  /// function can turn a parameter's value into a shape.
  bool shapes_may_change(const Buffers& buffers) const {
    return op_.plan != nullptr && (mentions.elements || buffers.any_provisional(mentions.names));
  }

  /// Returns whether any input's shape is provisional. An elementwise op needs such an input to
  /// turn out with the other inputs' shape, so this gives it that shape.
  bool settle_provisional(std::vector<loader::ArgumentBinding>& given,
                          const Buffers& buffers) const {
    const auto is_provisional = [&](const loader::ArgumentBinding& one) {
      return one.type && buffers.find(one.buffer)->provisional;
    };
    if (std::ranges::none_of(given, is_provisional)) return false;
    const auto fixed = std::ranges::find_if(given, [&](const loader::ArgumentBinding& one) {
      return one.type && !is_provisional(one);
    });
    for (loader::ArgumentBinding& one : given) {
      // Once a buffer has memory, its shape is the real one.
      if (op_.elementwise && fixed != given.end() && is_provisional(one) &&
          !buffers.find(one.buffer)->memory && !buffers.find(one.buffer)->sharded) {
        one.type->shape = fixed->type->shape;
      }
    }
    return true;
  }

  /// Gives an output the type of its existing buffer, where that constrains the op.
  void describe_output(std::vector<loader::ArgumentBinding>& given, size_t index,
                       const Buffers& buffers, bool provisional) const {
    loader::ArgumentBinding& output = given[index];
    for (size_t other = 0; other < given.size(); ++other) {
      if (op_.args[other].is_read() && given[other].buffer == output.buffer) {
        output.type = given[other].type;
        return;
      }
    }
    const Buffer* buffer = buffers.find(output.buffer);
    if (buffer == nullptr) return;
    if (buffer->declared || std::ranges::none_of(op_.args, &loader::Arg::is_read)) {
      output.type = buffer->type;
      output.may_reshape = provisional || buffer->provisional || !buffer->declared;
    }
  }

  const std::string& place_;
  const job::OpStep& spec_;
  loader::PluginPtr plugin_;
  const loader::Op& op_;
  Config config_;
  /// The parts of the arguments that are the same at every bind().
  std::vector<loader::ArgumentBinding> given_;
  std::vector<std::optional<job::Value>> values_;
};

}  // namespace

std::unique_ptr<Action> make_op_action(const job::Step& step, loader::PluginPtr plugin,
                                       const Variables& variables, Config config) {
  return std::make_unique<OpAction>(step, std::move(plugin), variables, std::move(config));
}

}  // namespace kerndock::steps
