#pragma once

#include "measure/checkpoint.hpp"
#include "measure/intercepted_run.hpp"
#include "measure/verifier.hpp"

namespace kerndock::measure {

/// What became of one candidate.
struct Attempt {
  enum class Outcome : uint8_t { correct, not_compiled, failed, wrong, unverifiable };

  Outcome outcome = Outcome::correct;
  std::string message;
  std::string build;
  /// See loader::Module::inputs().
  std::string inputs;
  Timing timing;
  loader::Amounts amounts;
  /// The buffers that the candidates share may have been overwritten, by this one or an earlier.
  bool may_be_spoiled = false;
};

/// A job, run up to one step, in which candidates for that step are verified and timed.
class TestBed {
 public:
  /// `number` is that of a step that survey() gave.
  TestBed(engine::Host& host, const engine::RunRequest& request, size_t number,
          std::filesystem::path tuning_cache);

  /// What would have to be compiled for a candidate, if anything.
  std::optional<loader::ModuleRequest> source_for(const Config& config) const;

  /// Why no candidate can be verified. It is empty if they can, and until one has run rightly.
  std::string lack_of_evidence() const { return lack_of_evidence_.value_or(""); }

  /// It is timed with a warm cache if it stands in a repeat, and else with a cold one.
  Attempt attempt(const Config& config, const Precision& precision);

 private:
  std::shared_ptr<const steps::Action> action_for(const Config& config);
  void run_rest(const std::shared_ptr<const steps::Action>& action,
                const InterceptedRun::Interceptor& at_step,
                const std::function<void(InterceptedRun&)>& at_end, WriteRecord* record = nullptr);
  void run_default();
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
  std::span<plan::PlannedStep> rest_;
  bool needs_nvcc_ = false;
  std::optional<Checkpoint> checkpoint_;
  std::optional<Verifier> verifier_;
  std::shared_ptr<const steps::Action> last_right_;
  /// The first right run settles it.
  std::optional<std::string> lack_of_evidence_;
};

}  // namespace kerndock::measure
