#pragma once

#include <vector>

#include "device/device.hpp"

namespace kerndock::engine {

/// Adds up each step's time on the device, without making the device wait for the host.
class StepClock {
 public:
  StepClock(device::Device& device, size_t steps);

  void start() { start_ = device_.mark(); }
  void stop(size_t step);

  /// Waits for the device.
  const std::vector<double>& milliseconds();

 private:
  struct Interval {
    size_t step;
    size_t start;
    size_t end;
  };

  device::Device& device_;
  size_t start_ = 0;
  std::vector<Interval> pending_;
  std::vector<double> totals_;
};

}  // namespace kerndock::engine
