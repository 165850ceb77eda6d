#include "measure/verifier.hpp"

#include <algorithm>

#include "measure/data_flow.hpp"
#include "run/execution.hpp"

namespace kerndock::measure {
namespace {

bool has_any(const std::set<std::string>& set, const std::set<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return set.contains(name); });
}

/// The buffers and vars that a check uses.
std::set<std::string> names_in_check(const plan::PlannedCheck& check, const plan::Plan& plan) {
  steps::Mentions used{{check.spec->buffer.text}};
  if (const auto* equals = std::get_if<job::Value>(&check.spec->expected))
    plan.variables->collect(equals->expression, used);
  return used.names;
}

bool is_job_output(const std::string& buffer, const plan::Plan& plan) {
  return std::ranges::any_of(plan.outputs, [&](const plan::PlannedOutput& output) {
    return output.spec->buffer == buffer;
  });
}

}  // namespace

Verifier::Verifier(const plan::Plan& plan, std::span<const plan::PlannedStep> rest,
                   const plan::PlannedStep& step, platform::ThreadPool& pool,
                   const Observer& observer)
    : plan_(plan),
      pool_(pool),
      checker_(plan, run::reference_results(plan, pool, observer), pool, observer),
      is_repeated_(&step != rest.data()) {
  const std::set<std::string> affected = affected_by(step, rest);
  // Checks and outputs describe the end of the job, so they count only if `rest` reaches it.
  if (&rest.back() == &plan.steps.back()) {
    for (const plan::PlannedCheck& check : plan.checks) {
      if (has_any(affected, names_in_check(check, plan))) checks_.push_back(&check);
    }
    for (const std::string& written : step.writes) {
      const std::set<std::string> derived = derived_from(written, step, rest);
      for (const plan::PlannedCheck* check : checks_) {
        if (has_any(derived, names_in_check(*check, plan)))
          witnesses_[written].insert(check->spec->buffer.text);
      }
      if (witnesses_.contains(written)) continue;
      // What lies between the step and the outputs may rightly differ, as partial sums do.
      for (const std::string& name : derived) {
        if (!is_job_output(name, plan)) continue;
        witnesses_[written].insert(name);
        expected_[name];
      }
    }
  }
  if (!witnesses_.empty()) return;
  for (const std::string& name : affected) expected_[name];
  for (const std::string& written : step.writes) {
    std::set<std::string> derived = derived_from(written, step, rest);
    if (!derived.empty()) witnesses_[written] = std::move(derived);
  }
}

void Verifier::remember_default(const steps::Buffers& buffers) {
  // A repeat with no passes makes no buffer.
  std::erase_if(expected_, [&](const auto& entry) { return buffers.find(entry.first) == nullptr; });
  for (auto& [name, source] : expected_) source = host_copy(*buffers.source(name), pool_);
}

std::string Verifier::fault_in(const steps::Buffers& buffers) {
  for (const plan::PlannedCheck* check : checks_) {
    const results::CheckReport report = checker_.run(*check, buffers);
    if (!report.failure.empty()) {
      return fmt::format("{} on \"{}\": {}", check->spec->place, report.buffer, report.failure);
    }
  }
  for (const auto& [name, want] : expected_) {
    const auto& dtype = info(want->type().dtype);
    const results::CheckReport report =
        results::compare(*buffers.source(name), *want, {dtype.rtol, dtype.atol, true}, pool_);
    if (!report.failure.empty()) {
      return fmt::format("\"{}\" differs from the default's: {}", name, report.failure);
    }
  }
  return {};
}

/// Returns the tightest tolerance with which a final buffer is verified, or zero if it is not.
results::Tolerance Verifier::tolerance_of(const std::string& buffer) const {
  std::optional<results::Tolerance> least;
  const auto add = [&](double rtol, double atol) {
    least = {std::min(rtol, least ? least->rtol : rtol), std::min(atol, least ? least->atol : atol),
             true};
  };
  for (const plan::PlannedCheck* check : checks_) {
    if (check->spec->buffer.text == buffer) add(check->rtol, check->atol);
  }
  if (expected_.contains(buffer) && plan_.final_types.contains(buffer)) {
    const auto& dtype = info(plan_.final_types.at(buffer).dtype);
    add(dtype.rtol, dtype.atol);
  }
  return least.value_or(results::Tolerance{.equal_nan = true});
}

WriteRecord Verifier::new_record() const {
  std::map<std::string, results::Tolerance> tolerances;
  for (const auto& [written, witnesses] : witnesses_) {
    // The small changes of many passes add up, and a later step may scale them.
    const bool is_final = !is_repeated_ && witnesses == std::set{written};
    tolerances[written] = is_final ? tolerance_of(written) : results::Tolerance{.equal_nan = true};
  }
  return {std::move(tolerances), pool_};
}

/// Whether the job says what the buffer holds whatever its vars and data are, as it does with
/// `"equals": 0` for an error flag.
bool Verifier::is_meant_to_be_constant(const std::string& buffer) const {
  return std::ranges::any_of(checks_, [&](const plan::PlannedCheck* check) {
    const auto& expected = check->spec->expected;
    return (std::holds_alternative<job::Value>(expected) ||
            std::holds_alternative<job::Values>(expected)) &&
           names_in_check(*check, plan_) == std::set{buffer};
  });
}

/// Whether a buffer that the kernel may write is really an input, passed by a pointer that is not
/// const. Such a buffer keeps its data, and the job does not treat it as a result.
bool Verifier::is_input(const std::string& buffer, WriteRecord::Effect effect) const {
  return effect == WriteRecord::Effect::unchanged && !is_job_output(buffer, plan_) &&
         std::ranges::none_of(checks_, [&](const plan::PlannedCheck* check) {
           return check->spec->buffer.text == buffer;
         });
}

/// Says why a buffer of the step is no evidence that the step works, or returns an empty string.
std::string Verifier::doubt_about(const std::string& buffer, WriteRecord::Effect effect,
                                  const steps::Buffers& buffers) const {
  constexpr std::string_view blank = "holds only zeros or NaNs, within its tolerance";
  if (effect == WriteRecord::Effect::never_written)
    return fmt::format("the step writes nothing to \"{}\"", buffer);
  if (effect == WriteRecord::Effect::blank) return fmt::format("\"{}\" {}", buffer, blank);
  if (effect == WriteRecord::Effect::unchanged)
    return fmt::format("the step leaves \"{}\" as it was, within its tolerance", buffer);
  const std::set<std::string>& witnesses = witnesses_.at(buffer);
  if (std::ranges::any_of(witnesses, [&](const std::string& name) {
        const SourcePtr result = buffers.source(name);
        return result && !is_blank(*result, tolerance_of(name), pool_);
      })) {
    return {};
  }
  return fmt::format("\"{}\", by which \"{}\" is verified, {}", *witnesses.begin(), buffer, blank);
}

std::string Verifier::lack_of_evidence(const WriteRecord& record,
                                       const steps::Buffers& buffers) const {
  bool has_evidence = false;
  std::string reason = "the step writes no buffer";
  for (const auto& [buffer, witnesses] : witnesses_) {
    const WriteRecord::Effect effect = record.effect_on(buffer);
    const std::string doubt = doubt_about(buffer, effect, buffers);
    if (doubt.empty()) {
      has_evidence = true;
      continue;
    }
    reason = doubt;
    if (!is_input(buffer, effect) && !is_meant_to_be_constant(buffer)) return reason;
  }
  return has_evidence ? "" : reason;
}

}  // namespace kerndock::measure
