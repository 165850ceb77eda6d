#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "device/info.hpp"
#include "inspection/profile.hpp"
#include "loader/plugin.hpp"

// The results of the commands that run no job: `devices`, `plugins`, `doctor`, `validate`, `new`
// and `exec`.
namespace kerndock::protocol {

/// Why a request to a worker has no result: it threw an error, crashed or timed out.
struct Failure {
  ErrorKind kind = ErrorKind::device;
  std::string message;
  bool timed_out = false;
};

struct DeviceList {
  /// The GPUs, followed by emu.
  std::vector<device::Info> devices;
  /// The id of the device that "auto" chooses.
  std::string automatic;
  /// Why there is no GPU. It is empty if there is one.
  std::string no_gpu;
};

/// Formats a compute capability as "9.0".
std::string capability_text(const device::Info& device);
/// Formats the newest CUDA version that a GPU's driver runs, as "13.0".
std::string driver_version_text(const device::Info& device);

struct ArgDescription {
  std::string name;
  std::string kind;  // "in", "out", "in-out" or "param"
  std::string doc;
  std::vector<DType> dtypes;  // one for each variant of the op
  bool bounded = false;
  std::vector<size_t> ranks;  // empty if any rank will do
  std::optional<Number> default_value;
  std::optional<std::pair<Number, Number>> range;
  bool is_optional = false;
  bool is_list = false;
  bool is_strided = false;
  bool is_text = false;
  std::vector<std::string> choices;
  /// The default of a text, or the name of an enum's default.
  std::optional<std::string> default_text;
  std::optional<std::vector<Number>> default_items;
};

struct OpDescription {
  std::string name;
  std::string doc;
  std::vector<ArgDescription> args;
  std::vector<loader::Tunable> tunables;
  bool elementwise = false;
  /// Whether it has a function for one element, which fusion needs.
  bool fuses = false;
  bool in_place = false;
  bool capturable = false;
  bool splits = false;
  bool gpu_only = false;
  bool has_reference = false;
  std::vector<std::string> missing_features;
  std::vector<std::string> examples;
  std::string gradient;
};

/// A plugin's table without its pointers, so that it can leave the process that loaded the plugin.
struct PluginDescription {
  std::string name;
  std::filesystem::path file;
  std::string version;
  std::string doc;
  std::vector<OpDescription> ops;
  /// Why the plugin did not load. A plugin with a failure has only its name and file.
  std::optional<Failure> failure;
};

OpDescription describe_op(const loader::Op& op);
PluginDescription describe_plugin(const loader::Plugin& plugin);

struct PluginList {
  std::vector<std::filesystem::path> search_path;
  std::vector<PluginDescription> plugins;
};

/// One line of `doctor`.
struct SetupCheck {
  /// A warning limits what the user can do, and a problem will fail a job.
  enum class Status : uint8_t { ok, warning, problem };

  Status status = Status::ok;
  std::string name;
  std::string message;

  std::string_view status_name() const;
};

struct DoctorResult {
  std::vector<SetupCheck> checks;

  size_t problems() const;
};

/// One test of `validate`.
struct PluginTest {
  /// An op is not tested if its kernels cannot run on the device.
  enum class Status : uint8_t { passed, failed, not_tested };

  Status status = Status::passed;
  std::string name;
  std::string message;
};

struct ValidationResult {
  std::filesystem::path plugin;
  std::string device;
  std::vector<PluginTest> tests;

  size_t count(PluginTest::Status status) const;
  int exit_status() const;
};

/// The files that `new` has written.
struct NewProject {
  std::filesystem::path folder;
  std::vector<std::filesystem::path> files;
};

/// What `kerndock exec` has seen of a program and all its processes.
struct ExecReport {
  std::vector<std::string> command;
  /// The program's own status. It has none if it was stopped at the timeout.
  std::optional<int> program_status;
  bool timed_out = false;
  int exit_status = 0;
  std::vector<Finding> findings;
  /// The calls and instructions that emu lacks.
  std::vector<std::string> unsupported;
  /// The launches that were refused, and the kernels that stopped with no bad access.
  std::vector<std::string> errors;
  std::optional<inspection::Profile> profile;
};

}  // namespace kerndock::protocol
