#include "engine/step_clock.hpp"

namespace kerndock::engine {
namespace {

constexpr size_t most_pending = 256;

}  // namespace

StepClock::StepClock(device::Device& device, size_t steps) : device_(device), totals_(steps) {
  device.clear_marks();
}

void StepClock::stop(size_t step) {
  pending_.push_back({step, start_, device_.mark()});
  if (pending_.size() == most_pending) milliseconds();
}

const std::vector<double>& StepClock::milliseconds() {
  for (const auto& [step, start, end] : pending_) totals_[step] += device_.milliseconds(start, end);
  pending_.clear();
  device_.clear_marks();
  return totals_;
}

}  // namespace kerndock::engine
