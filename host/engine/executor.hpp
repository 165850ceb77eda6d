#pragma once

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "engine/step_clock.hpp"

namespace kerndock::engine {

/// Runs a plan's steps on one device. A buffer goes to the device when a step first needs it, stays
/// there between steps, and gives up its memory after the last that does.
class Executor {
 public:
  enum class Mode {
    kernels,
    sanitized,
    references,  // of Plan::reference_steps, on emu's memory
  };

  /// `report` has an entry for each step, and is kept up to date even if run() throws.
  Executor(const Plan& plan, device::Device& device, platform::ThreadPool& pool,
           const Observer& observer, Mode mode, Report& report);

  /// Returns once the device has finished.
  void run();

  const Buffers& buffers() const { return buffers_; }

 private:
  struct Bound {
    std::unique_ptr<Work> work;
    std::vector<Buffer*> buffers;  // of its operands
    size_t epoch = 0;
  };

  void run(const PlannedStep& step);
  void run_repeat(const PlannedStep& step);
  void run_action(const PlannedStep& step);
  void launch(const PlannedStep& step, Bound& bound);
  Bound& bind(const PlannedStep& step);
  Scope scope(bool looks_into_buffers);
  void place(const Operand& operand, Buffer& buffer);
  void shrink(const Operand& operand, const int64_t* extent);
  void collect_findings(const std::string& label);
  void find_unwritten_results();

  const Plan& plan_;
  device::Device& device_;
  platform::ThreadPool& pool_;
  const Observer& observer_;
  Mode mode_;
  Report& report_;
  Buffers buffers_;
  Locals locals_;
  std::vector<Bound> bound_;
  StepClock clock_;
};

}  // namespace kerndock::engine
