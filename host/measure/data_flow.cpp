#include "measure/data_flow.hpp"

#include <algorithm>

namespace kerndock::measure {
namespace {

using BufferNames = std::set<std::string>;

bool reads_any(const plan::PlannedStep& step, const BufferNames& names) {
  return std::ranges::any_of(step.reads,
                             [&](const std::string& name) { return names.contains(name); });
}

/// Adds to `names` the buffers that any pass of `step` may derive from them, ignoring the step
/// `skipped`.
void spread_through(const plan::PlannedStep& step, const plan::PlannedStep& skipped,
                    BufferNames& names) {
  if (step.action) {
    if (&step != &skipped && reads_any(step, names))
      names.insert(step.writes.begin(), step.writes.end());
    return;
  }
  for (size_t known = 0; known != names.size();) {
    known = names.size();
    for (const plan::PlannedStep& inner : step.body) spread_through(inner, skipped, names);
    for (const auto& [first, second] : std::get<job::Repeat>(step.spec->action).swaps) {
      if (names.contains(first.text) || names.contains(second.text))
        names.insert({first.text, second.text});
    }
  }
}

/// Updates `names`, the buffers that depend on `step`, for the outermost step `later`. An op that
/// reads none of them replaces its outputs whole, so those drop out. A kernel counts as reading all
/// that it may write, and a repeat may have no pass, so neither removes a name.
void follow_outermost(const plan::PlannedStep& later, const plan::PlannedStep& step,
                      BufferNames& names) {
  if (later.action && &later != &step && !reads_any(later, names)) {
    for (const std::string& name : later.writes) names.erase(name);
  } else if (!later.action && later.looks_into_buffers && reads_any(later, names)) {
    // The number of passes may depend on those buffers.
    names.insert(later.writes.begin(), later.writes.end());
  } else {
    spread_through(later, step, names);
  }
}

}  // namespace

BufferNames affected_by(const plan::PlannedStep& step, std::span<const plan::PlannedStep> rest) {
  BufferNames names = step.writes;
  for (const plan::PlannedStep& later : rest) follow_outermost(later, step, names);
  return names;
}

BufferNames derived_from(const std::string& buffer, const plan::PlannedStep& step,
                         std::span<const plan::PlannedStep> rest) {
  BufferNames names{buffer};
  for (const plan::PlannedStep& later : rest) follow_outermost(later, step, names);
  return names;
}

size_t steps_while_visible(const plan::PlannedStep& step, std::span<const plan::PlannedStep> rest) {
  BufferNames names = step.writes;
  for (size_t count = 0; count < rest.size(); ++count) {
    follow_outermost(rest[count], step, names);
    if (names.empty()) return std::max<size_t>(count, 1);
  }
  return rest.size();
}

}  // namespace kerndock::measure
