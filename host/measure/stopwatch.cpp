#include "measure/stopwatch.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <utility>

namespace kerndock::measure {
namespace {

/// The value of CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE.
constexpr int l2_size_attribute = 38;

/// Keeps the GPU busy while the host enqueues a sample, so that no launch's latency is timed. It
/// ends by itself: a kernel that waited for the host would deadlock an op that waits for it.
constexpr std::string_view delay_ptx = R"(
.version 6.3
.target sm_75
.address_size 64
.visible .entry delay(.param .u64 nanoseconds) {
  .reg .u64 %now, %end;
  .reg .pred %early;
  ld.param.u64 %end, [nanoseconds];
  mov.u64 %now, %globaltimer;
  add.u64 %end, %end, %now;
again:
  mov.u64 %now, %globaltimer;
  setp.lt.u64 %early, %now, %end;
  @%early bra again;
  ret;
})";
constexpr double least_delay_seconds = 40e-6;
constexpr double most_delay_seconds = 2e-3;

/// An idle GPU takes this long to raise its clocks.
constexpr double first_warm_up_seconds = 0.1;
constexpr double warm_up_seconds = 1e-3;

/// Neighbouring samples share their noise, so only rounds of them count as independent.
constexpr double round_ms = 0.5;
constexpr double most_in_a_round = 8;
constexpr size_t least_rounds = 3;
constexpr size_t rounds_to_be_stable = 5;

class Elapsed {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// emu names a cache only for the sake of programs that ask, and has none to clear.
size_t l2_bytes(device::Device& device) {
  return device.info().kind == device::Kind::cuda ? device.attribute(l2_size_attribute) : 0;
}

void summarise(Timing& timing, size_t rounds) {
  std::vector<double> sorted = timing.samples;
  std::ranges::sort(sorted);
  const auto quantile = [&](double share) {
    const double position = share * static_cast<double>(sorted.size() - 1);
    const auto below = static_cast<size_t>(position);
    return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)],
                     position - static_cast<double>(below));
  };
  timing.low = quantile(0.25);
  timing.median = quantile(0.5);
  timing.high = quantile(0.75);
  // The error is the half-width of a box plot's notch, a 95% confidence interval for the median.
  timing.error = 1.58 * (timing.high - timing.low) / std::sqrt(static_cast<double>(rounds));
}

}  // namespace

Stopwatch::Stopwatch(device::Device& device)
    : stream_(device.stream()), filler_(stream_.allocate(l2_bytes(device), {"L2 filler"})) {
  if (device.info().kind == device::Kind::cuda) {
    delay_ = device.load(std::as_bytes(std::span(delay_ptx)));
  }
}

double Stopwatch::sample(const Repeatable& work, CacheState cache) {
  stream_.clear_marks();
  work.restore();
  if (cache == CacheState::cold) {
    stream_.fill(filler_.get(), std::array<std::byte, 1>{}, device::size_of(filler_));
  }
  if (delay_) {
    void* argument = &delay_ns_;
    delay_->launch(stream_, "delay", {}, &argument);
  }
  const Elapsed enqueueing;
  const size_t start = stream_.mark();
  work.run();
  const size_t end = stream_.mark();
  enqueue_seconds_ = enqueueing.seconds();
  return stream_.milliseconds(start, end);
}

/// Runs the work until the device is warm, and sets the delay to cover the time of enqueuing.
/// Returns a first estimate of the work's milliseconds.
double Stopwatch::warm_up(const Repeatable& work) {
  const bool is_idle = delay_ && !std::exchange(has_run_, true);
  const Elapsed elapsed;
  double enqueue_seconds = most_delay_seconds;
  double ms = 0;
  do {
    ms = sample(work, CacheState::warm);
    enqueue_seconds = std::min(enqueue_seconds, enqueue_seconds_);
  } while (elapsed.seconds() < (is_idle ? first_warm_up_seconds : warm_up_seconds));
  delay_ns_ = static_cast<uint64_t>(
      1e9 * std::min(least_delay_seconds + 2 * enqueue_seconds, most_delay_seconds));
  return ms;
}

Timing Stopwatch::measure(const Repeatable& work, CacheState cache, const Precision& precision) {
  const auto in_a_round = static_cast<size_t>(
      std::clamp(round_ms / std::max(warm_up(work), 1e-6), 1.0, most_in_a_round));
  const Elapsed elapsed;
  Timing timing;
  for (size_t rounds = 1;; ++rounds) {
    for (size_t index = 0; index < in_a_round; ++index)
      timing.samples.push_back(sample(work, cache));
    if (rounds < least_rounds || elapsed.seconds() < precision.least_seconds) continue;
    summarise(timing, rounds);
    timing.is_stable =
        rounds >= rounds_to_be_stable && timing.error <= precision.relative_error * timing.median;
    if (timing.is_stable || elapsed.seconds() >= precision.most_seconds) break;
  }
  stream_.clear_marks();
  return timing;
}

}  // namespace kerndock::measure
