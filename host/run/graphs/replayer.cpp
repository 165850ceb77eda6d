#include "run/graphs/replayer.hpp"

#include <algorithm>

namespace kerndock::run {
namespace {

/// This many steps hide the cost of a graph's own launch. Making a graph costs about one plain
/// launch for each step in it.
constexpr size_t steps_per_graph = 128;
constexpr size_t fewest_steps_per_graph = 4;
/// Fewer runs of steps than this would not repay the cost of making a graph.
constexpr size_t fewest_runs = 64;
/// Inner repeats that run more steps than this are better served by graphs of their own.
constexpr size_t most_unrolled_steps = 512;
constexpr size_t most_recordings = 12;
/// Replays are limited so that progress is reported, and a timeout finds the host responsive.
constexpr size_t most_replays_at_once = 64;

size_t runs_in(const RunOutcome& outcome) {
  size_t runs = 0;
  for (const RunOutcome::Step& step : outcome.steps) runs += step.runs;
  return runs;
}

}  // namespace

Replayer::Replayer(const plan::PlannedStep& repeat, std::span<const plan::PlannedStep> steps,
                   Pass pass, Recorder& recorder, steps::Buffers& buffers, RunOutcome& outcome)
    : stretch_(steps),
      pass_(std::move(pass)),
      recorder_(recorder),
      buffers_(buffers),
      outcome_(outcome) {
  for (const plan::PlannedStep& step : steps) add_names_of(step);
  if (steps.size() < repeat.body.size()) return;
  add_names_of(repeat);
  stretch_.label = repeat.label;
  stretch_.name = repeat.name;
}

void Replayer::add_names_of(const plan::PlannedStep& step) {
  names_.insert(step.reads.begin(), step.reads.end());
  names_.insert(step.writes.begin(), step.writes.end());
  operand_names_.insert(step.operand_names.begin(), step.operand_names.end());
  writes_.insert(step.writes.begin(), step.writes.end());
}

size_t Replayer::advance(size_t most) {
  if (pays_ && (plain_passes_ + std::min(most, fewest_runs)) * steps_per_pass_ >= fewest_runs &&
      is_steady()) {
    // An even number of passes undoes a swap, so that one graph serves again and again.
    const size_t wanted = (steps_per_graph / steps_per_pass_ + 2) / 2 * 2;
    const size_t passes = std::min(wanted, most > 1 ? most / 2 * 2 : 1);
    const std::optional<Key> key =
        passes * steps_per_pass_ >= fewest_steps_per_graph ? key_for(passes) : std::nullopt;
    if (const auto found = key ? recordings_.find(*key) : recordings_.end();
        found != recordings_.end()) {
      return replay(found->second, *key, most);
    }
    if (key && recordings_.size() < most_recordings) return record(*key);
  }
  ++plain_passes_;
  if (plain_passes_ == next_trial_) {
    run_trial();
  } else {
    run_plainly();
  }
  return 1;
}

void Replayer::run_plainly() {
  const bool was_steady = is_steady();
  const size_t epoch = buffers_.epoch();
  pass_(nullptr);
  if (was_steady && epoch == buffers_.epoch()) return;
  recordings_.clear();
  steady_epoch_ = epoch == buffers_.epoch() ? std::optional(epoch) : std::nullopt;
  steady_types_ = types();
}

void Replayer::run_trial() {
  StepClock& clock = recorder_.step_stream().clock();
  const double ms_before = clock.total();
  const size_t runs_before = runs_in(outcome_);
  run_plainly();
  steps_per_pass_ = runs_in(outcome_) - runs_before;
  pays_ = steps_per_pass_ > 0 && steps_per_pass_ <= stretch_.steps.size() + most_unrolled_steps &&
          recorder_.are_small(clock.total() - ms_before, steps_per_pass_);
  // Another program on the GPU can make any one pass slow.
  if (!pays_) next_trial_ *= 2;
}

std::vector<std::optional<TensorType>> Replayer::types() const {
  std::vector<std::optional<TensorType>> all;
  all.reserve(names_.size());
  for (const std::string& name : names_) {
    const steps::Buffer* buffer = buffers_.find(name);
    all.push_back(buffer != nullptr ? std::optional(buffer->type) : std::nullopt);
  }
  return all;
}

/// Whether the stretch's buffers still have their steady types. Steps outside the stretch may
/// reshape other buffers freely.
bool Replayer::is_steady() {
  if (steady_epoch_ && steady_epoch_ != buffers_.epoch() && types() == steady_types_)
    steady_epoch_ = buffers_.epoch();
  return steady_epoch_ == buffers_.epoch();
}

std::optional<Replayer::Key> Replayer::key_for(size_t passes) const {
  Key key{passes, {}};
  for (const std::string& name : operand_names_) {
    const steps::Buffer* buffer = buffers_.find(name);
    if (buffer == nullptr || !buffer->is_placed()) return std::nullopt;
    key.second.push_back(buffer->memory.get());
  }
  return key;
}

size_t Replayer::record(const Key& key) {
  Recording recording;
  recording.graph = recorder_.run(stretch_, [&] {
    for (size_t done = 0; done < key.first; ++done) pass_(&recording.effects);
  });
  pays_ = recording.graph != nullptr;
  if (pays_) recordings_.emplace(key, std::move(recording));
  return key.first;
}

size_t Replayer::replay(const Recording& recording, const Key& key, size_t most) {
  const size_t passes = key.first;
  size_t replays = 0;
  recorder_.step_stream().run_merged(recording.effects.steps, stretch_.label, stretch_.name, [&] {
    do {
      recording.graph->launch();
      for (const auto* swap : recording.effects.swaps) buffers_.swap(swap->first, swap->second);
    } while (++replays < std::min(most / passes, most_replays_at_once) && key_for(passes) == key);
  });
  for (const std::string& name : writes_) buffers_.get(name, {}).initial.reset();
  for (const size_t step : recording.effects.steps) outcome_.steps[step].runs += replays;
  return replays * passes;
}

}  // namespace kerndock::run
