#include "engine/step_config.hpp"

#include "engine/tunable.hpp"

namespace kerndock::engine {
namespace {

/// Each may cost a compilation, and a mistake in the source fails them all.
constexpr size_t most_stand_ins = 6;

/// What came of compiling and binding the step with one configuration.
struct Rehearsal {
  std::optional<Error> error;
  /// See loader::Module::inputs().
  std::string inputs;
};

Rehearsal rehearse(const Config& config, const Tunable& tunable, const Scope& scope,
                   const Buffers& buffers, const PlanContext& context) {
  try {
    tunable.require_listed(config);
    Modules apart;
    const std::unique_ptr<Action> action = tunable.action(config, apart);
    apart.load(context.modules);
    action->bind(scope, buffers);
    return {.inputs = action->module() != nullptr ? action->module()->inputs() : ""};
  } catch (const Error& error) {
    return {.error = error};
  }
}

}  // namespace

void configure(PlannedStep& step, const Scope& scope, const Buffers& buffers,
               const PlanContext& context) {
  const Tunable& tunable = *step.tunable;
  const auto problem = [&](const Config& config) {
    return rehearse(config, tunable, scope, buffers, context).error;
  };
  const auto stored = context.ignores_stored_tuning
                          ? std::nullopt
                          : store::find_tuning(tunable.key(), context.observer);
  if (stored) {
    const auto [error, inputs] = rehearse(stored->config, tunable, scope, buffers, context);
    step.config = stored->config;
    step.is_tuned = !error && (stored->inputs.empty() || stored->inputs == inputs);
    if (step.is_tuned) return;
    context.observer.log(
        LogLevel::warning,
        fmt::format("the tuning result ({}) is not used; tune again: {}",
                    describe_config(stored->config),
                    error ? error->what() : "a header, the compiler or its options have changed"));
  }
  step.config = tunable.defaults();
  const auto error = context.is_tuning ? problem(step.config) : std::nullopt;
  if (!error) return;
  const job::Space space = tunable.space();
  const size_t tries = std::min(most_stand_ins, space.size() - 1);
  for (size_t attempt = 1; attempt <= tries; ++attempt) {
    step.config = space.config(attempt * (space.size() - 1) / tries);
    if (!problem(step.config)) return;
  }
  throw Error(*error);
}

}  // namespace kerndock::engine
