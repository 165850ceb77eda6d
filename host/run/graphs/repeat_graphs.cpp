#include "run/graphs/repeat_graphs.hpp"

#include <algorithm>
#include <utility>

namespace kerndock::run {

size_t RepeatGraphs::advance(size_t most) {
  if (refusals_ != recorder_.refusals()) divide();
  if (parts_.size() == 1 && parts_[0].replayer) return parts_[0].replayer->advance(most);
  for (const Part& part : parts_) {
    if (part.replayer) {
      part.replayer->advance(1);
    } else {
      body_.run(part.steps, nullptr);
    }
  }
  body_.swap(nullptr);
  return 1;
}

/// Divides the body into parts. A stretch that is the same as before keeps its graphs.
void RepeatGraphs::divide() {
  refusals_ = recorder_.refusals();
  std::vector<Part> old = std::exchange(parts_, {});
  for (std::span<const plan::PlannedStep> rest = repeat_.body; !rest.empty();) {
    const bool recordable = recorder_.can_record(rest.front());
    const auto end = std::ranges::find_if(rest, [&](const plan::PlannedStep& step) {
      return recorder_.can_record(step) != recordable;
    });
    Part& part = parts_.emplace_back(Part{{rest.begin(), end}, nullptr});
    rest = rest.subspan(part.steps.size());
    if (!recordable) continue;
    const auto same = std::ranges::find_if(old, [&](const Part& other) {
      return other.steps.data() == part.steps.data() && other.steps.size() == part.steps.size();
    });
    part.replayer = same != old.end() ? std::move(same->replayer) : make_replayer(part.steps);
  }
}

std::unique_ptr<Replayer> RepeatGraphs::make_replayer(std::span<const plan::PlannedStep> steps) {
  const auto pass = [this, steps](Replayer::Effects* effects) {
    body_.run(steps, effects);
    if (steps.size() == repeat_.body.size()) body_.swap(effects);
  };
  return std::make_unique<Replayer>(repeat_, steps, pass, recorder_, buffers_, outcome_);
}

}  // namespace kerndock::run
