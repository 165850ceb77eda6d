#pragma once

#include "engine/host.hpp"
#include "ptx/profiler.hpp"
#include "ptx/tracer.hpp"
#include "run/step_stream.hpp"

namespace kerndock::device {
class EmuDevice;
}

namespace kerndock::engine {

/// Attaches a profiler or a tracer to emu for one run, and puts their results into the report.
class Inspector {
 public:
  /// Refuses a request that cannot be met. It changes the plan so that a buffer which is to be
  /// explained lasts to the end.
  Inspector(const RunRequest& request, plan::Plan& plan, run::Devices& devices,
            const run::Cluster& cluster);
  ~Inspector();
  Inspector(const Inspector&) = delete;
  Inspector& operator=(const Inspector&) = delete;

  /// Has the run tell the profiler or the tracer of its steps.
  void follow(run::RunContext& context);

  /// Adds the first NaN to the report, and returns whether the run has met one.
  bool report_nan(results::Report& report) const;
  /// Adds the profile or the explanation, once all the steps have run.
  void report_results(const steps::Buffers& buffers, results::Report& report);

 private:
  /// Moves what the profiler has counted into `profile_`.
  void collect_counts();

  const RunRequest& request_;
  device::EmuDevice* emu_ = nullptr;
  std::optional<ptx::Profiler> profiler_;
  inspection::Profile profile_;
  /// The text of the module of the step that was launched last, if it stands in the job.
  std::string_view running_source_;
  std::optional<ptx::Tracer> tracer_;
  std::string explained_buffer_;
};

/// Gives each failed check the flag that would explain its worst element, if that would work.
void suggest_explaining(const RunRequest& request, results::Report& report);

}  // namespace kerndock::engine
