#pragma once

#include "run/step_stream.hpp"

namespace kerndock::run {

/// Where an output's elements may be put as they are computed; null if nowhere.
using Sinks = std::function<std::byte*(const std::string& buffer, const TensorType& type)>;

/// Steps whose buffers are in place, but which have not been enqueued.
struct PendingLaunches {
  struct Run {
    const plan::PlannedStep* step;
    std::shared_ptr<launch::BoundStep> work;
    std::vector<std::byte*> addresses;
  };

  std::vector<Run> runs;
  std::vector<device::Memory> outgrown;  // buffers have left it, but the runs still use it
};

/// Decides where a job's buffers are, and has each step run there.
class Runner {
 public:
  virtual ~Runner() = default;

  /// `operands` are those of the work, with the types that it gives them. It may run later.
  virtual void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& work,
                   const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) = 0;

  /// Returns once every step so far has ended, and the buffers can be read.
  virtual void settle() = 0;

  /// As settle(), after the last step; also completes the report.
  virtual void finish(steps::Buffers& buffers, const Sinks& sinks) = 0;

  /// Null unless the whole job runs in one stream.
  virtual StepStream* only_step_stream() { return nullptr; }
  /// For a runner with such a stream: until this is null again, run() adds to the backlog instead.
  virtual void hold_in(PendingLaunches* /*backlog*/) {}

  /// Those whose steps a fault may be put down to.
  virtual std::vector<StepStream*> step_streams() { return {}; }
};

/// Keeps each buffer whole on one device, from the first step that needs it.
std::unique_ptr<Runner> make_whole_runner(device::Stream& stream, const RunContext& context);

}  // namespace kerndock::run
