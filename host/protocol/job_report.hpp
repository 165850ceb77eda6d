#pragma once

#include "engine/host.hpp"
#include "results/report.hpp"

namespace kerndock::protocol {

/// The vars that --set, --sweep or --each gave a run, by name.
using Vars = std::map<std::string, std::string>;

/// The part of a request that its report repeats.
struct JobIdentity {
  std::filesystem::path file;
  Vars set;
  bool dry_run = false;
};

/// A job's report as the user gets it: the engine's report, and what the layers above add to it.
struct JobReport {
  /// Empty if the error came before there was a job to run.
  std::optional<JobIdentity> job;
  /// The engine's report. Its trace is always null, because the spans have moved to `timeline`.
  results::Report outcome;
  /// The status of `outcome`, or the worst status of any rank.
  int exit_status = 0;
  std::vector<Trace::Span> timeline;
  /// Under --mpi, the number of ranks.
  std::optional<size_t> ranks;
  /// Under `watch`, the time of the run before this one.
  std::optional<double> previous_ms;
  /// Under `serve`, the request's id as JSON text.
  std::optional<std::string> id;

  /// Whether the job stopped with an error. A job that only fails a check runs to its end.
  bool is_error() const { return outcome.error.has_value(); }
  /// The message of the error, or else that of the failure. It is empty if there is neither.
  std::string error_message() const { return is_error() ? outcome.error->what() : outcome.failure; }
};

JobReport make_report(results::Report outcome, const engine::RunRequest& request);

/// Makes the report for an error that came before any job.
JobReport error_report(const Error& error);

/// Prepares one rank's report for merging, by putting the rank's number before its error.
/// `was_stopped` says that the rank gave up because another one failed. Its own error is then
/// dropped, since the other rank has the real cause.
void attribute_to_rank(JobReport& report, size_t rank, bool was_stopped);

/// Merges the reports of all ranks, given in the order of the ranks. The result is the first rank's
/// report with the devices, findings and timelines of all, the longest time and the worst status.
JobReport merge_ranks(std::vector<JobReport> reports);

}  // namespace kerndock::protocol
