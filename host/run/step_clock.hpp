#pragma once

#include <optional>
#include <vector>

#include "core/trace.hpp"
#include "device/device.hpp"

namespace kerndock::run {

/// Adds up each step's time on the device, without making the device wait for the host.
class StepClock {
 public:
  /// `trace` may be null.
  StepClock(device::Stream& stream, size_t steps, Trace* trace);

  void start();
  /// Ends the interval that start() began. With no `step`, the interval covers several steps.
  void stop(std::optional<size_t> step, std::string_view name);
  /// Notes that a step has also run where its time cannot be told apart from other steps'.
  void merge(size_t step) { merged_[step] = true; }

  /// Return the time in milliseconds of all steps, or of one. A merged step has no time of its own.
  /// Both functions wait for the device.
  double total();
  std::optional<double> of_step(size_t step);

  /// Runs `body`, such as a transfer, and adds its host time to the device's part of the trace.
  void trace(std::string_view name, const std::function<void()>& body);

 private:
  /// The span between two marks of the stream.
  struct Interval {
    std::optional<size_t> step;
    /// The name is set only if there is a trace.
    std::string name;
    size_t start;
    size_t end;
    double enqueued;
  };

  void add_pending();

  device::Stream& stream_;
  Trace* trace_;
  std::string track_;
  double track_end_ = 0;
  Interval open_{};
  std::vector<Interval> pending_;
  std::vector<double> totals_;
  std::vector<bool> merged_;
  double total_ = 0;
};

}  // namespace kerndock::run
