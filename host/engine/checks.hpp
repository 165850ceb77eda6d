#pragma once

#include "engine/plan.hpp"
#include "engine/report.hpp"

namespace kerndock::engine {

/// Holds buffers, as the steps left them, to the job's checks. The references run at most once.
class Checker {
 public:
  Checker(const Plan& plan, platform::ThreadPool& pool, const Observer& observer);
  ~Checker();
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;

  CheckReport run(const PlannedCheck& check, const Buffers& buffers);

 private:
  class ReferenceRun;

  SourcePtr unrounded(const PlannedCheck& check, const Buffers& buffers, const TensorType& wide);

  const Plan& plan_;
  platform::ThreadPool& pool_;
  const Observer& observer_;
  std::unique_ptr<ReferenceRun> reference_;
};

/// Each of the plan's checks.
std::vector<CheckReport> run_checks(const Plan& plan, const Buffers& buffers,
                                    platform::ThreadPool& pool, const Observer& observer);

}  // namespace kerndock::engine
