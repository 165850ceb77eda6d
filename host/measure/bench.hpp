#pragma once

#include "engine/host.hpp"
#include "measure/stopwatch.hpp"

namespace kerndock::measure {

struct StepBench {
  std::string name;
  std::string place;
  std::string build;
  Config config;
  bool is_tuned = false;
  loader::Amounts amounts;
  /// The device's most operations a second in the step's precision; zero on emu.
  double peak_flops = 0;
  Timing cold;
  Timing warm;
};

struct BenchRun {
  device::Info device;
  std::vector<StepBench> steps;
  std::vector<results::CheckReport> checks;
  std::string failure;
};

/// Runs a job, timing each step where it first runs, and then its checks. It writes no output.
BenchRun bench(engine::Host& host, const engine::RunRequest& request);

}  // namespace kerndock::measure
