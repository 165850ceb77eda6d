#pragma once

#include "run/step_stream.hpp"

namespace kerndock::run {

/// Returns the host memory into which an output's elements may be put as they are computed, or null
/// if there is none.
using Sinks = std::function<std::byte*(const std::string& buffer, const TensorType& type)>;

/// Steps whose buffers are in place, but which have not been enqueued.
struct PendingLaunches {
  struct Run {
    const plan::PlannedStep* step;
    std::shared_ptr<launch::BoundStep> bound;
    std::vector<std::byte*> addresses;
  };

  std::vector<Run> runs;
  /// Memory that buffers have outgrown, but that the pending runs still use.
  std::vector<device::Memory> outgrown;
};

/// Decides where a job's buffers are, and has each step run there.
class Runner {
 public:
  virtual ~Runner() = default;

  /// Runs a bound step, now or later. `operands` are the buffers of `bound`'s operands, and already
  /// have the types that it gives them.
  virtual void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
                   const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) = 0;

  /// Returns once every step so far has ended, and the buffers can be read.
  virtual void settle() = 0;

  /// Settles after the last step, and completes the RunOutcome.
  virtual void finish(steps::Buffers& buffers, const Sinks& sinks) = 0;

  /// Returns the stream in which the whole job runs, or null if the job uses several.
  virtual StepStream* only_step_stream() { return nullptr; }
  /// Makes run() add its launches to `backlog` instead of enqueuing them, until this is called with
  /// null. It applies only to a runner that has an only_step_stream().
  virtual void hold_in(PendingLaunches* /*backlog*/) {}

  /// Returns the streams whose steps may be blamed for a fault.
  virtual std::vector<StepStream*> step_streams() { return {}; }
};

/// Makes a runner that keeps each buffer whole on one device, from the first step that needs it.
std::unique_ptr<Runner> make_whole_runner(device::Stream& stream, const RunContext& context);

}  // namespace kerndock::run
