#include "run/graphs/recorder.hpp"

#include <algorithm>

namespace kerndock::run {

StepRange::StepRange(std::span<const plan::PlannedStep> in_order)
    : steps(in_order),
      label(fmt::format("{} to {}", steps.front().spec->place, steps.back().spec->place)),
      name(label) {}

bool Recorder::are_small(double ms, size_t count) const {
  return ms < step_stream_.device().graph_recorder()->longest_small_step_ms() *
                  static_cast<double>(count);
}

bool Recorder::can_record(const plan::PlannedStep& step) const {
  return step.replayable && !refused_.contains(&step) &&
         std::ranges::all_of(step.body, [&](const auto& inner) { return can_record(inner); });
}

std::unique_ptr<device::Graph> Recorder::run(const StepRange& stretch,
                                             const std::function<void()>& run_steps,
                                             std::unique_ptr<device::Graph> old) {
  PendingLaunches backlog;
  gather(backlog, run_steps);
  for (const PendingLaunches::Run& run : backlog.runs) {
    context_.observer.activity(run.step->label);
    at(run.step->label,
       [&] { step_stream_.launcher().prepare(step_stream_.stream(), *run.bound); });
  }
  std::unique_ptr<device::Graph> graph = step_stream_.device().graph_recorder()->record(
      step_stream_.stream(),
      [&](device::Stream& captured) {
        for (const PendingLaunches::Run& run : backlog.runs) enqueue(captured, run);
      },
      std::move(old));
  if (!graph) {
    for (const PendingLaunches::Run& run : backlog.runs)
      step_stream_.run(*run.step, *run.bound, run.addresses);
    return nullptr;
  }

  std::vector<size_t> numbers;
  numbers.reserve(backlog.runs.size());
  for (const PendingLaunches::Run& run : backlog.runs) {
    numbers.push_back(run.step->number);
    step_stream_.note_launch(*run.step, *run.bound);
  }
  step_stream_.run_merged(numbers, stretch.label, stretch.name, [&] { graph->launch(); });
  return graph;
}

void Recorder::gather(PendingLaunches& backlog, const std::function<void()>& run_steps) {
  runner_.hold_in(&backlog);
  try {
    run_steps();
  } catch (...) {
    runner_.hold_in(nullptr);
    throw;
  }
  runner_.hold_in(nullptr);
}

void Recorder::enqueue(device::Stream& captured, const PendingLaunches::Run& run) {
  context_.observer.activity(run.step->label);
  try {
    step_stream_.launcher().enqueue(captured, *run.bound, run.addresses);
  } catch (const Error& error) {
    refused_.insert(run.step);
    context_.observer.log(LogLevel::debug,
                          fmt::format("{} stays out of graphs: {}", run.step->label, error.what()));
    throw;
  }
}

}  // namespace kerndock::run
