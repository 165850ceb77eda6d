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
  /// With no step, the time is that of several.
  void stop(std::optional<size_t> step, std::string_view name);
  /// The step has also run where its time cannot be told from others'.
  void merge(size_t step) { merged_[step] = true; }

  /// In milliseconds. These wait for the device.
  double total();
  std::optional<double> of_step(size_t step);

  /// Puts the host's time in `body`, such as a transfer, on the device's track.
  void trace(std::string_view name, const std::function<void()>& body);

 private:
  struct Interval {
    std::optional<size_t> step;
    std::string name;  // only for a trace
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
