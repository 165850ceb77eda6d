#include "steps/op_action.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "launch/bound_op.hpp"
#include "launch/tuned_call.hpp"
#include "loader/signature.hpp"

namespace kerndock::steps {
namespace {

using loader::ArgKind;

/// Returns the step's op, expanded for the lists and the optional arguments that the step gives.
const loader::Op& expanded_op(const job::OpStep& step, const std::string& place,
                              loader::Plugin& plugin) {
  const loader::Op& op = *at(place + ".op", [&] { return &plugin.op(step.op); });
  loader::ItemCounts counts(op.args.size());
  for (const auto& [name, given] : step.args) {
    const loader::Arg* arg = op.find_arg(name);
    if (arg == nullptr) {
      throw input_error("{}.args: {}: {}", place, op.full_name,
                        unknown_name("argument", name, names_of(op.args)));
    }
    if (!given.is_list && given.items.empty()) {
      if (arg->is_optional || arg->has_default()) continue;
      throw wrong_kind(op, *arg, given.place, "null");
    }
    if (given.is_list != arg->is_list) {
      throw wrong_kind(op, *arg, given.place, given.is_list ? "a list" : "one value; write [...]");
    }
    counts[arg->declared] = given.items.size();
  }
  return *at(place + ".args", [&] { return &plugin.expand(op, counts); });
}

/// Adds the names that a text uses as ${NAME} to `into`.
void collect_names(std::string_view text, const Variables& variables, Mentions& into) {
  for (size_t start = text.find("${"); start != text.npos; start = text.find("${", start + 1)) {
    const std::string name(text.substr(start + 2, text.find('}', start) - start - 2));
    if (expr::is_name(name)) variables.collect(expr::Expression::parse(name), into);
  }
}

/// The action of a step that calls a plugin's op.
class OpAction final : public Action {
 public:
  OpAction(const job::Step& step, loader::PluginPtr plugin, const Variables& variables,
           Config config, bool is_guess)
      : place_(step.place),
        spec_(std::get<job::OpStep>(step.action)),
        plugin_(std::move(plugin)),
        op_(expanded_op(spec_, place_, *plugin_)),
        config_(std::move(config)),
        is_guess_(is_guess) {
    title = op_.full_name;
    has_reference = op_.reference != nullptr;
    shapes_by_values = op_.plan != nullptr;
    gpu_only = op_.gpu_only;
    capturable = op_.capturable;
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
      if (given[index].text)
        given[index].text = scope.text({given[index].place, *given[index].text});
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
    at(place_, [&] { launch::apply_config(config_, op_, launch, is_guess_); });
    auto bound = std::make_unique<launch::BoundOp>(plugin_, op_, std::move(given), launch, place_);
    bound->guessed = guessed;
    return bound;
  }

  const void* state_holder() const override { return changes_state() ? &op_.declared() : nullptr; }
  bool changes_state() const override { return op_.create != nullptr; }
  std::string build() const override { return launch::build_of(*plugin_); }

 private:
  void read_argument(const loader::Arg& arg, const Variables& variables) {
    loader::ArgumentBinding& given =
        given_.emplace_back(loader::ArgumentBinding{place_ + ".args." + arg.name});
    std::optional<job::Value>& value = values_.emplace_back();
    const job::Term* term = term_of(arg);
    if (term == nullptr) {
      if (arg.has_default()) return;
      const loader::Arg& declared = op_.declared().args[arg.declared];
      throw input_error("{}.args: \"{}\" is missing; {} takes {}", place_, declared.name, title,
                        join(names_of(op_.declared().args)));
    }
    const auto* text = std::get_if<std::string>(&term->content);
    if (arg.is_tensor()) {
      if (text == nullptr) {
        throw input_error("{}: {} needs a buffer's name here, not a number", given.place, title);
      }
      given.buffer = *text;
    } else if (text != nullptr && (arg.is_text || !arg.choices.empty())) {
      given.text = *text;
      collect_names(*text, variables, mentions);
    } else {
      value = term->value();
      variables.collect(value->expression, mentions);
    }
  }

  /// Returns what the step gives for an argument of the expanded op, or null if it gives nothing.
  const job::Term* term_of(const loader::Arg& arg) const {
    const auto found = spec_.args.find(op_.declared().args[arg.declared].name);
    if (found == spec_.args.end() || found->second.items.empty()) return nullptr;
    const auto first = std::ranges::lower_bound(op_.args, arg.declared, {}, &loader::Arg::declared);
    return &found->second.items[&arg - &*first];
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
    if (!arg.choices.empty()) return int64_t{0};
    return arg.range ? loader::from_abi(arg.range->first, arg.dtypes[0]) : Number(int64_t{1});
  }

  /// Whether the outputs' shapes may depend on values that planning cannot know. Only an op's plan
  /// function can turn a parameter's value into a shape.
  bool shapes_may_change(const Buffers& buffers) const {
    return shapes_by_values && (mentions.elements || buffers.any_provisional(mentions.names));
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
  bool is_guess_;
  /// The parts of the arguments that are the same at every bind().
  std::vector<loader::ArgumentBinding> given_;
  std::vector<std::optional<job::Value>> values_;
};

}  // namespace

std::unique_ptr<Action> make_op_action(const job::Step& step, loader::PluginPtr plugin,
                                       const Variables& variables, Config config, bool is_guess) {
  return std::make_unique<OpAction>(step, std::move(plugin), variables, std::move(config),
                                    is_guess);
}

}  // namespace kerndock::steps
