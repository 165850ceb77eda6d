#pragma once

#include "engine/plan.hpp"
#include "engine/report.hpp"

namespace kerndock::engine {

/// Compares buffers, as the steps have left them, with what a job's checks expect.
class Checker {
 public:
  /// Gives what the ops' host references compute for a buffer.
  using Reference = std::function<SourcePtr(const std::string& buffer)>;

  Checker(const Plan& plan, Reference reference, platform::ThreadPool& pool,
          const Observer& observer)
      : plan_(plan), reference_(std::move(reference)), pool_(pool), observer_(observer) {}

  CheckReport run(const PlannedCheck& check, const Buffers& buffers);
  std::vector<CheckReport> run_all(const Buffers& buffers);

 private:
  SourcePtr unrounded(const PlannedCheck& check, const Buffers& buffers, const TensorType& wide);

  const Plan& plan_;
  Reference reference_;
  platform::ThreadPool& pool_;
  const Observer& observer_;
};

}  // namespace kerndock::engine
