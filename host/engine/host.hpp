#pragma once

#include <memory>
#include <optional>

#include "engine/plan.hpp"
#include "engine/report.hpp"

namespace kerndock::engine {

struct HostOptions {
  std::string device = "auto";
  std::vector<std::filesystem::path> plugin_dirs;
  /// A folder for the host's own files, which outlasts it.
  std::filesystem::path scratch;
};

struct RunRequest {
  /// The job's file. With `text`, only a name in the folder that the job's paths are relative to.
  std::filesystem::path file;
  std::optional<std::string> text;
  Settings settings;
  bool dry_run = false;
  bool sanitize = false;
  std::optional<size_t> memory_limit;
};

/// Runs jobs, one at a time, keeping the device and the plugins warm between them.
class Host {
 public:
  Host(HostOptions options, Observer observer);

  /// Whatever goes wrong is in the report.
  Report run(const RunRequest& request);

  /// The device that jobs will run on. This starts the driver, but opens nothing.
  const device::Info& target();
  /// Opened when first asked for, and active.
  device::Device& device();
  loader::PluginSet& plugins() { return plugins_; }
  platform::ThreadPool& pool() { return pool_; }
  const HostOptions& options() const { return options_; }
  const Observer& observer() const { return observer_; }

  /// After a fault on a GPU, only a new process can use it again.
  bool is_spent() { return device_ && device_->is_lost(); }

 private:
  void run(const RunRequest& request, Report& report);

  HostOptions options_;
  Observer observer_;
  platform::ThreadPool pool_;
  std::optional<device::Info> target_;
  std::unique_ptr<device::Device> device_;
  loader::PluginSet plugins_;
};

}  // namespace kerndock::engine
