#pragma once

#include "job/space.hpp"
#include "protocol/job_report.hpp"

// The results of the commands that time kernels: `bench`, `compare` and `tune`. Times are in
// milliseconds.
namespace kerndock::protocol {

/// The device on which times were measured.
struct MeasuredDevice {
  std::string id;
  std::string name;
  bool is_emulated = false;
  std::string driver;
  /// The device's ceilings, which emu does not have.
  std::optional<double> gb_per_s;
  std::optional<double> gflop_per_s;
};

/// The time of one step in one state of the L2 cache, and the rates that follow from it.
struct BenchTiming {
  double ms = 0;   // the median
  double low = 0;  // the quartiles
  double high = 0;
  /// How far the median may be off, with 95% confidence.
  double error = 0;
  bool is_stable = false;
  size_t samples = 0;
  double gb_per_s = 0;
  std::optional<double> gflop_per_s;
  /// The fraction of the nearer ceiling that the step reaches, if the ceilings are known.
  std::optional<double> share;
  bool is_compute_bound = false;

  /// Names the ceiling that `share` refers to.
  std::string_view bound() const { return is_compute_bound ? "arithmetic" : "memory"; }
};

struct BenchStep {
  std::string name;
  std::string place;
  std::string build;  // the digest of the step's code
  Config config;
  bool is_tuned = false;
  double bytes = 0;
  std::optional<double> flops;
  BenchTiming cold;
  BenchTiming warm;
  /// For a fused kernel, the places of the steps that it stands for.
  std::vector<std::string> members;
};

/// The measurements of a job with one set of vars.
struct BenchRun {
  Vars set;
  std::vector<BenchStep> steps;
  std::vector<results::CheckReport> checks;
  /// Why the run failed although it came to its end, if not for a check.
  std::string failure;

  bool passed() const;
};

bool has_passed(const results::CheckReport& check);

struct BenchResult {
  std::string job;
  MeasuredDevice device;
  std::vector<BenchRun> runs;
  int exit_status = 0;
  /// The message of the last run that stopped with an error. Such a run is not in `runs`.
  std::optional<std::string> error;
};

/// What `compare` concludes about a time or a step.
enum class Change : uint8_t { same, faster, slower, unclear };

std::string_view change_name(Change change);

struct ComparedTime {
  double old_ms = 0;
  double new_ms = 0;
  double change = 0;  // a fraction of the old time, as is the error
  double error = 0;
  Change verdict = Change::unclear;
};

struct ComparedStep {
  std::string name;
  Vars set;
  Change verdict = Change::unclear;
  std::string note;
  /// The times are missing for a step that only one of the two results has.
  std::optional<ComparedTime> cold;
  std::optional<ComparedTime> warm;
};

struct ComparedFile {
  std::filesystem::path file;
  MeasuredDevice device;
};

struct Comparison {
  ComparedFile before;
  ComparedFile after;
  double threshold = 0;
  std::vector<ComparedStep> steps;
  /// Whether a run of the new result has failed, as by a check, or has stopped with an error.
  bool new_result_failed = false;

  bool has_slower_step() const;
  /// Returns 1 if a step has become slower or the new result has failed, and otherwise 0.
  int exit_status() const;
};

/// What became of a candidate. The names are those of the T4 format: it was correct, did not
/// compile, failed or crashed while it ran, gave a wrong result, or timed out.
enum class Outcome : uint8_t { correct, compile, runtime, correctness, timeout };

std::string_view outcome_name(Outcome outcome);
std::optional<Outcome> find_outcome(std::string_view name);

/// The evaluation of one configuration while a step is tuned.
struct Trial {
  size_t index = 0;  // of the configuration in the step's space
  Outcome outcome = Outcome::correct;
  /// The time by which candidates are ranked. Only a correct candidate has one.
  std::optional<double> ms;
  std::vector<double> samples_ms;
  double compile_ms = 0;
  std::string message;
};

/// What tuning one step, or replaying a record, has found.
struct TunedStep {
  std::string name;
  job::Space space;
  /// The trials in the order in which they were made.
  std::vector<Trial> trials;
  /// The winner and the default. Each is present only if it was correct, and so has a time.
  std::optional<Trial> best;
  std::optional<Trial> by_default;

  // A replay has none of the fields from here to `unverifiable`.
  std::string place;
  std::string build;
  /// The number of trials that were taken over from an interrupted run.
  size_t resumed = 0;
  std::optional<double> bytes;
  std::optional<double> flops;
  /// Where the winner was stored.
  std::filesystem::path file;
  /// Why no candidate could be verified. It is empty if they could.
  std::string unverifiable;

  /// In a replay, the best time of the whole record.
  std::optional<double> optimum_ms;

  /// In a sweep, the values of the vars with which the step was tuned.
  std::map<std::string, std::string> set;

  Config config(const Trial& trial) const { return space.config(trial.index); }
};

struct TuneResult {
  std::string job;
  /// A replay has no device.
  std::optional<MeasuredDevice> device;
  std::vector<TunedStep> steps;

  /// Returns 0 if every step has a winner, and otherwise 1.
  int exit_status() const;
};

/// The result of `tune --count`.
struct SpaceSize {
  std::string job;
  size_t configurations = 0;
};

}  // namespace kerndock::protocol
