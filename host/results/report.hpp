#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/config.hpp"
#include "core/error.hpp"
#include "core/finding.hpp"
#include "core/tensor.hpp"
#include "core/trace.hpp"
#include "device/info.hpp"

namespace kerndock::results {

struct StepReport {
  std::string name;
  std::string place;
  std::string ran;       // "reference" if that stood in for the kernels
  std::string compiler;  // of a source module
  bool cached = false;   // if so, the compiler ran for an earlier job
  size_t runs = 0;
  std::optional<double> ms;  // of all its runs
  std::vector<std::string> writes;
  Config config;
  bool is_tuned = false;  // whether that came from the store
};

struct CheckReport {
  std::string buffer;
  size_t elements = 0;
  size_t mismatches = 0;
  std::string failure;     // empty if the elements were as expected
  std::string unverified;  // why that proves nothing, if it does not
  bool expects_infinity = false;
  std::optional<size_t> worst_index;
  std::string got;
  std::string want;
};

struct OutputReport {
  std::string buffer;
  std::filesystem::path path;
};

/// The exit status of a job whose checks rest on a stand-in. Test runners know it as "skipped".
inline constexpr int unverified_status = 77;

/// Whether one exit status is worse than another. Any failure outranks `unverified_status`.
bool outranks(int status, int other);

/// "passed", "unverified", "failed" or "error".
std::string_view status_name(int exit_status);

/// What became of a job.
struct Report {
  std::vector<device::Info> devices;
  std::map<std::string, TensorType> buffers;
  std::vector<StepReport> steps;
  std::vector<CheckReport> checks;
  std::vector<Finding> findings;
  std::vector<OutputReport> outputs;
  std::vector<std::string> warnings;
  /// The device's time for all the steps.
  std::optional<double> ms;
  /// Whether the data went through the devices in chunks.
  bool streamed = false;
  /// Null unless one was asked for.
  std::shared_ptr<Trace> trace;
  /// Why the job failed although it ran to its end, if not for a check or a finding.
  std::string failure;
  std::optional<Error> error;
  /// Milliseconds by the host's clock.
  std::vector<std::pair<std::string, double>> phases;

  int exit_status() const;
};

}  // namespace kerndock::results
