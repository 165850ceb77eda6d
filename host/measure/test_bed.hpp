#pragma once

#include "measure/checkpoint.hpp"
#include "measure/intercepted_run.hpp"
#include "measure/verifier.hpp"

namespace kerndock::measure {

/// The result of trying one candidate configuration.
struct Attempt {
  enum class Outcome : uint8_t { correct, not_compiled, failed, wrong, unverifiable };

  Outcome outcome = Outcome::correct;
  std::string message;
  /// The step's Tunable::code_digest().
  std::string build;
  /// See loader::Module::inputs().
  std::string inputs;
  Timing timing;
  loader::Amounts amounts;
  /// Whether this candidate or an earlier one may have overwritten the buffers that all candidates
  /// share.
  bool may_be_spoiled = false;
};

/// A job that has been run up to one step, so that candidate configurations of that step can be
/// verified and timed.
///
/// The constructor runs the earlier steps once and keeps the buffers in a Checkpoint. Each attempt
/// starts from that checkpoint twice. It first runs the remaining steps with the candidate, for the
/// Verifier to judge. If the result is right, it then times the step alone. For example, when
/// `blur` is tuned in the job `decode, blur, sum`, which has a check on the sum:
///
///     once             decode, then the checkpoint
///     each candidate   blur, sum and the check; then blur again and again under the Stopwatch
///
/// A wrong candidate may have written outside its outputs. The last right candidate therefore runs
/// again after it, to show whether the checkpoint is still intact.
class TestBed {
 public:
  /// `number` is that of a step which find_tunable_steps() returned.
  TestBed(engine::Host& host, const engine::RunRequest& request, size_t number,
          std::filesystem::path tuning_cache);

  /// Returns the source module that a candidate needs compiled, if it needs one.
  std::optional<loader::ModuleRequest> source_for(const Config& config) const;

  /// Says why no candidate can be verified. It is empty if they can be, and also until one has run
  /// correctly.
  std::string lack_of_evidence() const { return lack_of_evidence_.value_or(""); }

  /// Compiles, verifies and times one candidate. It is timed with a warm cache if the step is in a
  /// repeat, and otherwise with a cold one.
  Attempt attempt(const Config& config, const Precision& precision);

 private:
  std::shared_ptr<const steps::Action> action_for(const Config& config);
  void run_rest(const std::shared_ptr<const steps::Action>& action,
                const InterceptedRun::Interceptor& at_step,
                const std::function<void(InterceptedRun&)>& at_end, WriteRecord* record = nullptr);
  void run_default();
  /// Runs the remaining steps with a candidate, and returns what is wrong, or an empty string.
  std::string fault_of(const std::shared_ptr<const steps::Action>& action);
  void time(const std::shared_ptr<const steps::Action>& action, const Precision& precision,
            Attempt& result);

  engine::Host& host_;
  std::filesystem::path tuning_cache_;
  Observer quiet_;
  plan::Plan plan_;
  device::Device& device_;
  Stopwatch stopwatch_;
  plan::PlannedStep* step_ = nullptr;
  /// The outermost steps that run for each candidate, starting with the one that holds the step.
  std::span<plan::PlannedStep> rest_;
  bool needs_nvcc_ = false;
  std::optional<Checkpoint> checkpoint_;
  std::optional<Verifier> verifier_;
  /// The latest candidate that gave the right result.
  std::shared_ptr<const steps::Action> last_right_;
  /// The first correct run sets this.
  std::optional<std::string> lack_of_evidence_;
};

}  // namespace kerndock::measure
