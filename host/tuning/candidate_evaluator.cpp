#include "tuning/candidate_evaluator.hpp"

#include <algorithm>
#include <cmath>

namespace kerndock::tuning {
namespace {

constexpr double first_timeout_seconds = 120;
constexpr double least_timeout_seconds = 10;
constexpr double timeout_factor = 30;

std::optional<size_t> index_in(const job::Space& space, const Config& config) {
  std::vector<job::ValueIndex> configuration;
  for (const auto& [name, values] : space.parameters()) {
    if (!config.contains(name)) return std::nullopt;
    const auto found = std::ranges::find(values, config.at(name));
    if (found == values.end()) return std::nullopt;
    configuration.push_back(static_cast<job::ValueIndex>(found - values.begin()));
  }
  return space.index_of(configuration);
}

}  // namespace

std::optional<double> preparation_timeout(std::optional<double> timeout_seconds) {
  if (!timeout_seconds) return std::nullopt;
  return timeout_factor * *timeout_seconds;
}

StepToTune::StepToTune(protocol::TunableStep step)
    : number(step.number),
      name(std::move(step.name)),
      place(std::move(step.place)),
      key(std::move(step.key)),
      space(std::move(step.parameters), std::move(step.configurations)),
      by_default(index_in(space, step.defaults)),
      stored(step.stored ? index_in(space, *step.stored) : std::nullopt) {}

CandidateEvaluator::CandidateEvaluator(worker::Supervisor& supervisor,
                                       const engine::RunRequest& request, const StepToTune& step,
                                       std::optional<double> timeout_seconds)
    : supervisor_(supervisor),
      request_(request),
      step_(step),
      timeout_seconds_(timeout_seconds),
      preparation_seconds_(preparation_timeout(timeout_seconds)) {}

protocol::PreparedCandidates CandidateEvaluator::prepare(std::vector<Config> configs) {
  protocol::PreparedCandidates prepared =
      supervisor_.ask(protocol::PrepareCandidates{request_, step_.number, std::move(configs)},
                      preparation_seconds_);
  if (!prepared.unverifiable.empty()) throw Unverifiable(prepared.unverifiable);
  return prepared;
}

std::vector<std::optional<protocol::CompileCandidate>> CandidateEvaluator::compilations(
    const std::vector<size_t>& indexes) {
  std::vector<Config> configs;
  configs.reserve(indexes.size());
  for (const size_t index : indexes) configs.push_back(step_.space.config(index));
  return prepare(std::move(configs)).compilations;
}

protocol::Trial CandidateEvaluator::evaluate(size_t index, bool is_finalist) {
  using protocol::Outcome;
  prepare({});  // A new worker runs the earlier steps here, outside the candidate's timeout.
  const double start = Trace::now();
  protocol::Evaluation evaluation;
  try {
    evaluation = supervisor_.ask(
        protocol::EvaluateCandidate{request_, step_.number, step_.space.config(index), is_finalist},
        timeout_seconds_.value_or(first_timeout_seconds));
  } catch (const worker::RequestFailed& failed) {
    return {.index = index,
            .outcome = failed.timed_out() ? Outcome::timeout : Outcome::runtime,
            .message = failed.what()};
  }
  if (!evaluation.unverifiable.empty()) throw Unverifiable(evaluation.unverifiable);
  protocol::Trial trial = std::move(evaluation.trial);
  trial.index = index;
  if (trial.outcome != Outcome::compile && evaluation.build != step_.key.code) {
    throw input_error("{}: its code changed while it was being tuned; tune it again", step_.place);
  }
  if (trial.outcome != Outcome::correct) return trial;
  inputs_[index] = evaluation.inputs;
  amounts_ = evaluation.amounts;
  if (!timeout_seconds_) {
    const double seconds = (Trace::now() - start) / 1e6;
    timeout_seconds_ = std::ceil(std::max(least_timeout_seconds, timeout_factor * seconds));
  }
  return trial;
}

}  // namespace kerndock::tuning
