#include "engine/step_config.hpp"

#include "engine/tunable.hpp"

namespace kerndock::engine {
namespace {

/// Each may cost a compilation, and a mistake in the source fails them all.
constexpr size_t most_stand_ins = 6;

/// Nothing if the step compiles and binds with this configuration.
std::optional<Error> problem_with(const Config& config, const Tunable& tunable, const Scope& scope,
                                  const Buffers& buffers, const PlanContext& context) {
  try {
    Modules apart;
    const std::unique_ptr<Action> action = tunable.action(config, apart);
    apart.load(context.modules);
    action->bind(scope, buffers);
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

}  // namespace

void configure(PlannedStep& step, const Scope& scope, const Buffers& buffers,
               const PlanContext& context) {
  const Tunable& tunable = *step.tunable;
  const auto problem = [&](const Config& config) {
    return problem_with(config, tunable, scope, buffers, context);
  };
  const auto stored = context.ignores_stored_tuning
                          ? std::nullopt
                          : storage::find_tuning(tunable.key(), context.observer);
  if (stored) {
    const auto error = problem(stored->config);
    step.config = stored->config;
    step.is_tuned = !error;
    if (step.is_tuned) return;
    context.observer.log(LogLevel::warning,
                         fmt::format("the tuning result ({}) is not used; tune again: {}",
                                     describe_config(stored->config), error->what()));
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
