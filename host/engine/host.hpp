#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "plan/job_files.hpp"
#include "plan/plan.hpp"
#include "results/report.hpp"
#include "run/devices.hpp"
#include "run/graphs/kept_graphs.hpp"
#include "run/split/cluster.hpp"

namespace kerndock::engine {

struct HostOptions {
  std::string device = "auto";
  std::vector<std::filesystem::path> plugin_dirs;
  /// A folder for the host's own files, which outlasts it.
  std::filesystem::path scratch;
  /// Among the ranks on this machine; it picks the GPU where `device` does not.
  size_t local_rank = 0;
  /// What the user knows `plugin_dirs` as, for messages.
  std::string plugin_dirs_option = loader::SearchPath::command_option;
};

struct RunRequest {
  /// The job's file. With `text`, only a name in the folder that the job's paths are relative to.
  std::filesystem::path file;
  std::optional<std::string> text;
  steps::Settings settings;
  bool dry_run = false;
  bool sanitize = false;
  std::optional<size_t> memory_limit;
  bool trace = false;
  /// Takes each step's default, whatever tuning has stored.
  bool untuned = false;
};

/// Runs jobs, keeping the devices and the plugins warm between them.
class Host {
 public:
  Host(HostOptions options, Observer observer, run::Cluster cluster = {});

  /// Whatever goes wrong is in the report.
  results::Report run(const RunRequest& request);

  /// Takes a report in the same moment as its outputs appear, one at a time.
  using Deliver = std::function<void(size_t index, const results::Report&)>;

  /// Some runs read and write their files while another has the device. The first that fails on
  /// the device ends the batch undelivered, as it may have failed for another's sake.
  void run_batch(const std::vector<RunRequest>& requests, const Deliver& deliver);

  /// The files that a run would use, as far as a faulty job lets them be known. Without
  /// `by_planning` no input is read and nothing is compiled, so the headers are missing.
  plan::JobFiles files_of(const RunRequest& request, bool by_planning);

  /// With `tuning_cache`, a plan for tuning, whose candidates may be compiled into that folder.
  plan::Plan plan(const RunRequest& request,
                  const std::optional<std::filesystem::path>& tuning_cache = {});
  loader::ModuleContext module_context(std::optional<std::filesystem::path> private_cache,
                                       const Observer& observer);

  const std::vector<device::Info>& chosen_devices() { return devices_.chosen(); }
  /// The first, opened if need be, and active.
  device::Device& device() { return devices_.open()[0]->device(); }
  loader::PluginSet& plugins() { return plugins_; }
  platform::ThreadPool& pool() { return pool_; }
  const HostOptions& options() const { return options_; }
  const Observer& observer() const { return observer_; }
  bool is_spent() { return devices_.is_spent(); }

 private:
  class Run;

  /// Adds the modules' headers to `files`, even if planning then fails.
  plan::Plan plan(const RunRequest& request,
                  const std::optional<std::filesystem::path>& tuning_cache,
                  const Observer& observer, plan::JobFiles& files);

  HostOptions options_;
  Observer observer_;
  run::Cluster cluster_;
  platform::ThreadPool pool_;
  run::Devices devices_;
  loader::PluginSet plugins_;
  run::KeptGraphs graphs_;
  std::mutex device_turn_;
};

}  // namespace kerndock::engine
