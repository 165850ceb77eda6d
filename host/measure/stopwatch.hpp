#pragma once

#include <functional>
#include <vector>

#include "device/device.hpp"

namespace kerndock::measure {

/// The measured time of some work, in milliseconds.
struct Timing {
  double median = 0;
  /// The lower and upper quartiles.
  double low = 0;
  double high = 0;
  /// How far the median may be off, with 95% confidence.
  double error = 0;
  /// Whether sampling ended because the error was small enough, and not for lack of time.
  bool is_stable = false;
  std::vector<double> samples;
};

/// When sampling stops: after `least_seconds` once the median is within `relative_error`, and
/// otherwise after `most_seconds`.
struct Precision {
  double relative_error;
  double least_seconds;
  double most_seconds;
};

/// Work that can be enqueued again and again.
struct Repeatable {
  /// Undoes what `run` did to its own inputs.
  std::function<void()> restore;
  std::function<void()> run;
};

/// Whether the L2 cache is emptied before each sample, or holds what the last one left.
enum class CacheState : uint8_t { cold, warm };

/// Times work by the device's own clock. It takes over the marks of the device's first stream.
class Stopwatch {
 public:
  explicit Stopwatch(device::Device& device);

  /// Warms up, and then samples `work` until `precision` is met or its time is used up.
  Timing measure(const Repeatable& work, CacheState cache, const Precision& precision);

 private:
  double sample(const Repeatable& work, CacheState cache);
  double warm_up(const Repeatable& work);

  device::Stream& stream_;
  /// Memory of the L2 cache's size. Filling it evicts everything else.
  device::Memory filler_;
  /// The kernel that keeps a GPU busy while a sample is enqueued. It is null on emu.
  std::unique_ptr<device::Module> delay_;
  uint64_t delay_ns_ = 0;
  /// The host time that enqueuing the last sample took.
  double enqueue_seconds_ = 0;
  bool has_run_ = false;
};

}  // namespace kerndock::measure
