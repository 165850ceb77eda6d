#include "protocol/job_report.hpp"

#include <algorithm>

#include "core/finding.hpp"

namespace kerndock::protocol {
namespace {

void merge_rank(JobReport& merged, const JobReport& other, size_t rank) {
  results::Report& outcome = merged.outcome;
  std::ranges::copy(other.outcome.devices, std::back_inserter(outcome.devices));
  merge_findings(outcome.findings, other.outcome.findings);
  for (Trace::Span span : other.timeline) {
    span.track = fmt::format("rank {} {}", rank, span.track);
    merged.timeline.push_back(std::move(span));
  }
  outcome.ms = std::max(outcome.ms, other.outcome.ms);
  if (results::outranks(other.exit_status, merged.exit_status)) {
    merged.exit_status = other.exit_status;
    outcome.error = other.outcome.error;
    outcome.failure = other.outcome.failure;
  }
}

}  // namespace

JobReport make_report(results::Report outcome, const engine::RunRequest& request) {
  JobReport report{.job = JobIdentity{request.file, request.settings.values, request.dry_run},
                   .exit_status = outcome.exit_status()};
  if (outcome.trace) report.timeline = outcome.trace->spans();
  outcome.trace.reset();
  report.outcome = std::move(outcome);
  return report;
}

JobReport error_report(const Error& error) {
  return {.outcome = {.error = error}, .exit_status = static_cast<int>(error.kind())};
}

void attribute_to_rank(JobReport& report, size_t rank, bool was_stopped) {
  std::optional<Error>& error = report.outcome.error;
  if (was_stopped) {
    report.exit_status = 0;
    report.outcome.failure.clear();
    error.reset();
  } else if (error) {
    error = Error(error->kind(), fmt::format("rank {}: {}", rank, error->what()));
  }
}

JobReport merge_ranks(std::vector<JobReport> reports) {
  JobReport merged = std::move(reports.at(0));
  for (size_t rank = 1; rank < reports.size(); ++rank) merge_rank(merged, reports[rank], rank);
  merged.ranks = reports.size();
  return merged;
}

}  // namespace kerndock::protocol
