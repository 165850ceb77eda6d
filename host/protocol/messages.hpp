#pragma once

#include <variant>

#include "conformance/tests.hpp"
#include "loader/modules/source_module.hpp"
#include "plan/job_files.hpp"
#include "platform/input_file.hpp"
#include "protocol/listings.hpp"
#include "protocol/measurements.hpp"
#include "store/tunings.hpp"

// The messages between the command and its worker. The command sends one Request at a time. The
// worker sends any number of Events while it works, and the last of them is the Answer. That holds
// either the type that the request names as its `Result`, or a Failure.
namespace kerndock::protocol {

/// What a worker is told on its command line.
struct WorkerOptions {
  engine::HostOptions host;
  size_t rank = 0;
  size_t ranks = 1;
};

/// The result of a request that has nothing to say but that it is finished.
struct Done {};

struct RunJob {
  using Result = JobReport;
  engine::RunRequest run;
  bool sends_progress = false;
  /// Whether to send a FileUsed for each file that the job depends on.
  bool tracks_files = false;
};

/// Runs jobs side by side. Each report comes as a RunFinished.
struct RunBatch {
  using Result = Done;
  std::vector<engine::RunRequest> runs;
};

/// Lists the files that each run would use; see engine::Host::files_of().
struct ListFiles {
  using Result = std::vector<plan::JobFiles>;
  std::vector<engine::RunRequest> runs;
  bool by_planning = false;
};

struct OpenDevice {
  using Result = device::Info;
};

struct ListDevices {
  using Result = DeviceList;
};

struct DescribePlugin {
  using Result = PluginDescription;
  /// An empty path stands for the built-in plugin.
  std::filesystem::path file;
  /// Whether the plugin must also attach to the device.
  bool attaches = false;
};

/// Runs one test of `validate`; see conformance::test_plugin().
struct TestPlugin {
  using Result = conformance::Verdict;
  std::filesystem::path file;
  std::string test;
  std::vector<std::string> ops;
};

struct MeasuredRun {
  MeasuredDevice device;
  BenchRun run;
};

struct BenchJob {
  using Result = MeasuredRun;
  engine::RunRequest run;
  bool sends_progress = false;
};

/// A step that has something to tune, with its space spelled out as a list.
struct TunableStep {
  size_t number = 0;
  std::string name;
  std::string place;
  store::TuningKey key;
  std::vector<job::Parameter> parameters;
  std::vector<std::vector<job::ValueIndex>> configurations;
  Config defaults;
  std::optional<Config> stored;
};

struct TunableSteps {
  MeasuredDevice device;
  std::vector<TunableStep> steps;
};

struct ListTunableSteps {
  using Result = TunableSteps;
  engine::RunRequest run;
  /// Keeps only the steps with this name or place. An empty text keeps all.
  std::string only;
};

/// Compiles a candidate's source into the folder `cache`. It opens no device, so any worker can do
/// it.
struct CompileCandidate {
  using Result = Done;
  loader::ModuleRequest source;
  loader::CompileTarget target;
  std::filesystem::path cache;
};

struct PreparedCandidates {
  /// For each configuration, what must be compiled for it, if anything.
  std::vector<std::optional<CompileCandidate>> compilations;
  /// Why the step's results cannot verify a candidate. If it is not empty, the rest is.
  std::string unverifiable;
};

/// Runs the job up to the step with the number `step`, unless the worker has just done so. The
/// worker keeps that state until it gets a request that is not about candidates.
struct PrepareCandidates {
  using Result = PreparedCandidates;
  engine::RunRequest run;
  size_t step = 0;
  std::vector<Config> configs;
};

struct Evaluation {
  /// The worker does not know the trial's index or its compile time, and leaves them at zero.
  Trial trial;
  /// The digest of the code that ran.
  std::string build;
  /// What the candidate was compiled from; see store::Tuning::inputs.
  std::string inputs;
  loader::Amounts amounts;
  /// Why the step's results cannot verify a candidate. If it is not empty, the rest is.
  std::string unverifiable;
};

/// Verifies and times one configuration of a step. A finalist is timed more precisely.
struct EvaluateCandidate {
  using Result = Evaluation;
  engine::RunRequest run;
  size_t step = 0;
  Config config;
  bool is_finalist = false;
};

using Request = std::variant<RunJob, RunBatch, ListFiles, OpenDevice, ListDevices, DescribePlugin,
                             TestPlugin, BenchJob, ListTunableSteps, CompileCandidate,
                             PrepareCandidates, EvaluateCandidate>;

using Reply = std::variant<Failure, Done, JobReport, ListFiles::Result, device::Info, DeviceList,
                           PluginDescription, conformance::Verdict, MeasuredRun, TunableSteps,
                           PreparedCandidates, Evaluation>;

/// The event that ends a request.
struct Answer {
  Reply reply;
  /// Whether a fault has ruined the worker's GPU context, so that the worker must be replaced.
  bool is_spent = false;
};

struct LogLine {
  LogLevel level = LogLevel::info;
  std::string text;
};

struct Progress {
  double fraction = 0;
};

/// The report of the run at `index` in a RunBatch.
struct RunFinished {
  size_t index = 0;
  JobReport report;
};

/// A file that a job is about to read. It has no stamp if it does not exist.
struct FileUsed {
  std::filesystem::path file;
  std::optional<platform::FileStamp> stamp;
};

/// The size of one parcel for each rank; the parcels themselves are in a file. As an event it asks
/// the command to exchange them with the other ranks, and the worker then waits for an
/// ExchangeReply.
struct ParcelSizes {
  std::vector<size_t> sizes;
};

/// Says why the worker is about to abort.
struct Aborting {
  std::string reason;
};

using Event = std::variant<Answer, LogLine, Progress, RunFinished, FileUsed, ParcelSizes, Aborting>;

using ExchangeReply = std::variant<Failure, ParcelSizes>;

}  // namespace kerndock::protocol
