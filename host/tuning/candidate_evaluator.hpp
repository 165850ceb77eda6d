#pragma once

#include "protocol/messages.hpp"
#include "worker/supervisor.hpp"

namespace kerndock::tuning {

/// Returns how long compiling the default and running the earlier steps may take, given the timeout
/// for one candidate.
std::optional<double> preparation_timeout(std::optional<double> timeout_seconds);

/// A step of the job with the space of its configurations.
struct StepToTune {
  explicit StepToTune(protocol::TunableStep step);

  size_t number;
  std::string name;
  std::string place;
  store::TuningKey key;
  job::Space space;
  /// The indexes of the default and of an earlier tuning's result, if they lie in the space.
  std::optional<size_t> by_default;
  std::optional<size_t> stored;
};

/// Thrown if a step's results could not tell a wrong candidate from a right one. what() says why.
struct Unverifiable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Has a worker verify and time the candidates for one step. When a candidate ruins the worker, the
/// next one gets a new worker. compilations() and evaluate() throw Unverifiable as soon as the
/// worker finds that the step is.
class CandidateEvaluator {
 public:
  /// `timeout_seconds` limits each candidate. Without it, the limit is a multiple of what the first
  /// correct candidate took.
  CandidateEvaluator(worker::Supervisor& supervisor, const engine::RunRequest& request,
                     const StepToTune& step, std::optional<double> timeout_seconds);

  /// Returns what a CompilerPool must compile for each of these configurations.
  std::vector<std::optional<protocol::CompileCandidate>> compilations(
      const std::vector<size_t>& indexes);

  protocol::Trial evaluate(size_t index, bool is_finalist);

  /// The bytes and FLOPs of the last correct candidate, if there has been one.
  const std::optional<loader::Amounts>& amounts() const { return amounts_; }

  /// What a correct candidate was compiled from; see store::Tuning::inputs.
  const std::string& inputs(size_t index) const { return inputs_.at(index); }

 private:
  protocol::PreparedCandidates prepare(std::vector<Config> configs);

  worker::Supervisor& supervisor_;
  const engine::RunRequest& request_;
  const StepToTune& step_;
  std::optional<double> timeout_seconds_;
  std::optional<double> preparation_seconds_;
  std::optional<loader::Amounts> amounts_;
  std::map<size_t, std::string> inputs_;
};

}  // namespace kerndock::tuning
