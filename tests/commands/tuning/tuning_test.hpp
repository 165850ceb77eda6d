#pragma once

#include <fmt/core.h>

#include "support/command.hpp"

namespace kerndock::test {

using Json = nlohmann::json;

class TuningTest : public DeviceTest {
 protected:
  TuningTest() {
    environment["KERNDOCK_CACHE_DIR"] = (scratch.path() / "cache").string();
    environment["KERNDOCK_PLUGIN_PATH"] = (scratch.path() / "plugins").string();
    install_knobs(1);
  }

  /// Builds differ in a byte after the library's end.
  void install_knobs(int build) const {
    scratch.write("plugins/knobs.so",
                  read(built("tests/commands/tuning/knobs.so")) + std::to_string(build));
  }

  /// Runs a command on job.json and the test's device, with --json.
  Outcome on_job(const std::string& command, std::vector<std::string> more = {}) const {
    more.insert(more.begin(), {command, "job.json", "--json", "--device", device()});
    return kerndock(std::move(more));
  }

  /// As on_job(), but expects the command to pass, and returns its JSON.
  Json passing(const std::string& command, std::vector<std::string> more = {}) const {
    const Outcome outcome = on_job(command, std::move(more));
    EXPECT_THAT(outcome, passes());
    return outcome.json();
  }

  /// Writes job.json, whose buffer "x" holds "n" float32s: 0, 1, 2...
  void write_job(std::string_view steps, std::string_view rest = R"("checks": [])") const {
    scratch.write("job.json", fmt::format(R"({{"vars": {{"n": 256}},
      "buffers": {{"x": {{"shape": ["n"], "fill": "i"}}}}, "steps": [{}], {}}})",
                                          steps, rest));
  }

  /// Returns each trial's outcome, by its value of one parameter.
  static Json outcomes(const Json& step, const std::string& parameter) {
    Json found = Json::object();
    for (const Json& trial : step["trials"])
      found[trial["config"][parameter].dump()] = trial["outcome"];
    return found;
  }

  std::vector<std::filesystem::path> stored_files(const std::string& extension) const {
    std::vector<std::filesystem::path> files;
    std::error_code missing;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(scratch.path() / "cache/tuning", missing)) {
      if (entry.path().extension() == extension) files.push_back(entry.path());
    }
    return files;
  }

  static constexpr std::string_view geared =
      R"({"op": "knobs.geared", "args": {"x": "x", "out": "y"}})";
  static constexpr std::string_view y_is_doubled =
      R"("checks": [{"buffer": "y", "equals": "2 * i"}])";
};

}  // namespace kerndock::test
