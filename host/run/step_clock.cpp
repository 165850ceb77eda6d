#include "run/step_clock.hpp"

#include <algorithm>

namespace kerndock::run {
namespace {

constexpr size_t most_pending = 256;

}  // namespace

StepClock::StepClock(device::Stream& stream, size_t steps, Trace* trace)
    : stream_(stream), trace_(trace), totals_(steps), merged_(steps) {
  stream.clear_marks();
  if (trace != nullptr) track_ = trace->new_track(stream.device().info().id());
}

void StepClock::start() {
  if (trace_ != nullptr) open_.enqueued = Trace::now();
  open_.start = stream_.mark();
}

void StepClock::stop(std::optional<size_t> step, std::string_view name) {
  pending_.push_back({step, std::string(trace_ != nullptr ? name : ""), open_.start, stream_.mark(),
                      open_.enqueued});
  if (pending_.size() == most_pending) add_pending();
}

void StepClock::add_pending() {
  for (const Interval& interval : pending_) {
    const double ms = stream_.milliseconds(interval.start, interval.end);
    total_ += ms;
    if (interval.step) totals_[*interval.step] += ms;
    if (trace_ == nullptr) continue;
    // Work starts when it has been enqueued and the work before it has ended.
    const double start = std::max(interval.enqueued, track_end_);
    track_end_ = start + 1e3 * ms;
    trace_->add({track_, interval.name, start, 1e3 * ms});
  }
  pending_.clear();
  stream_.clear_marks();
}

double StepClock::total() {
  add_pending();
  return total_;
}

std::optional<double> StepClock::of_step(size_t step) {
  add_pending();
  return merged_[step] ? std::nullopt : std::optional(totals_[step]);
}

void StepClock::trace(std::string_view name, const std::function<void()>& body) {
  if (trace_ == nullptr) return body();
  const double start = Trace::now();
  body();
  trace_->add({track_ + " transfers", std::string(name), start, Trace::now() - start});
}

}  // namespace kerndock::run
