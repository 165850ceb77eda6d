#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/built.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {

std::filesystem::path build_folder();
std::filesystem::path source_folder();
std::filesystem::path command_path();
std::filesystem::path bundled_plugin_folder();

/// Whether `kerndock devices` shows a usable GPU.
bool has_gpu();

/// Whether this build has the adapter that --mpi loads.
bool has_mpi();

/// Drives the command in a folder of its own, out of sight of the user's plugins and cache.
class CommandTest : public testing::Test {
 protected:
  CommandTest();

  Outcome kerndock(std::vector<std::string> arguments) const;
  Process start(std::vector<std::string> arguments) const;

  /// Writes job.json and runs it with --json, on device() unless `more` has a --device.
  Outcome run_job(std::string_view text, std::vector<std::string> more = {}) const;

  /// Runs any other program, in the same folder and environment.
  Outcome run_program(std::vector<std::string> words) const;

  /// Returns a file's bytes, and throws if it is missing.
  std::string read(const std::filesystem::path& name) const;

  /// As read(), but removes the file too, so that it cannot pass for the output of a later run.
  std::string take(const std::filesystem::path& name) const;

  /// Returns the sorted names of what a folder holds.
  std::vector<std::string> names_in(const std::filesystem::path& folder) const;

  /// Writes an executable script for /bin/sh, and returns its full path.
  std::filesystem::path write_script(const std::filesystem::path& name,
                                     std::string_view body) const;

  /// Gives AddressSanitizer one more option, such as "handle_segv=0", in the programs to come.
  void add_asan_option(const std::string& option);

  /// Has the programs to come load this library first, even before AddressSanitizer's.
  void preload(const std::filesystem::path& library);

  virtual std::string device() const { return "emu"; }

  /// The working folder.
  Scratch scratch;
  /// HOME is .home in the scratch folder, TMPDIR is .tmp, and CUDACXX is the build's nvcc.
  Environment environment;
};

/// A test that is written once and runs on each device; see KERNDOCK_ON_EVERY_DEVICE.
class DeviceTest : public CommandTest, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override;
  std::string device() const override { return GetParam(); }
  bool on_emu() const { return device() == "emu"; }
  /// Whether the device runs code for sm_90a, as emu does when it is given some.
  bool has_hopper() const;
};

/// Matches an Outcome with this exit status whose standard output or error holds each of `parts`.
/// A failure prints the whole Outcome.
testing::Matcher<const Outcome&> exits_with(int status, std::vector<std::string> parts = {});

/// As exits_with(), but `parts` must be in standard error.
testing::Matcher<const Outcome&> is_refused(int status, std::vector<std::string> parts);

template <class... Parts>
auto is_refused(int status, const Parts&... parts) {
  return is_refused(status, std::vector<std::string>{parts...});
}

template <class... Parts>
auto passes(const Parts&... parts) {
  return exits_with(0, std::vector<std::string>{parts...});
}

}  // namespace kerndock::test

/// After `using Suite = DeviceTest;` or a class derived from it, runs the suite's TEST_Ps.
#define KERNDOCK_ON_EVERY_DEVICE(Suite)                               \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("emu", "cuda"), \
                           [](const auto& device) { return device.param; })

/// As KERNDOCK_ON_EVERY_DEVICE, for a suite of what only emu can do.
#define KERNDOCK_ON_EMU(Suite)                                \
  INSTANTIATE_TEST_SUITE_P(On, Suite, testing::Values("emu"), \
                           [](const auto& device) { return device.param; })
