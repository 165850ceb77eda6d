#include "protocol/measurements.hpp"

#include <algorithm>
#include <array>

namespace kerndock::protocol {
namespace {

constexpr std::array<std::string_view, 5> outcome_names{"correct", "compile", "runtime",
                                                        "correctness", "timeout"};

}  // namespace

bool has_passed(const results::CheckReport& check) {
  return check.failure.empty() && check.unverified.empty();
}

bool BenchRun::passed() const { return failure.empty() && std::ranges::all_of(checks, has_passed); }

std::string_view change_name(Change change) {
  constexpr std::array names{"same", "faster", "slower", "unclear"};
  return names.at(static_cast<size_t>(change));
}

bool Comparison::has_slower_step() const {
  return std::ranges::count(steps, Change::slower, &ComparedStep::verdict) > 0;
}

int Comparison::exit_status() const { return has_slower_step() || new_result_failed ? 1 : 0; }

std::string_view outcome_name(Outcome outcome) {
  return outcome_names.at(static_cast<size_t>(outcome));
}

std::optional<Outcome> find_outcome(std::string_view name) {
  const auto position = std::ranges::find(outcome_names, name) - outcome_names.begin();
  if (position == std::ssize(outcome_names)) return std::nullopt;
  return static_cast<Outcome>(position);
}

int TuneResult::exit_status() const {
  const auto has_winner = [](const TunedStep& step) { return step.best.has_value(); };
  return std::ranges::all_of(steps, has_winner) ? 0 : 1;
}

}  // namespace kerndock::protocol
