#pragma once

#include "plan/plan.hpp"
#include "results/report.hpp"

namespace kerndock::results {

/// Compares buffers, as the steps have left them, with what a job's checks expect.
class Checker {
 public:
  /// Returns what the ops' host references compute for a buffer.
  using Reference = std::function<SourcePtr(const std::string& buffer)>;

  Checker(const plan::Plan& plan, Reference reference, platform::ThreadPool& pool,
          const Observer& observer)
      : plan_(plan), reference_(std::move(reference)), pool_(pool), observer_(observer) {}

  CheckReport run(const plan::PlannedCheck& check, const steps::Buffers& buffers);
  std::vector<CheckReport> run_all(const steps::Buffers& buffers);

 private:
  SourcePtr unrounded(const plan::PlannedCheck& check, const steps::Buffers& buffers,
                      const TensorType& wide);

  const plan::Plan& plan_;
  Reference reference_;
  platform::ThreadPool& pool_;
  const Observer& observer_;
};

}  // namespace kerndock::results
