#pragma once

#include "platform/input_file.hpp"
#include "support/command.hpp"

namespace kerndock::test {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using Words = std::vector<std::string>;

inline fs::path fixture(const std::string& name) {
  return built("tests/commands/plugins/fixtures/" + name + ".so");
}

inline std::string fixture_bytes(const std::string& name) {
  return platform::read_file(fixture(name));
}

inline Json op_step(const std::string& op, Json args) {
  return {{"op", op}, {"args", std::move(args)}};
}

inline Json adding_step(const std::string& x, const Json& value, const std::string& out) {
  return op_step("vector.add_constant", {{"x", x}, {"value", value}, {"out", out}});
}

/// Returns a job that passes if `op` adds `amount` to each element.
inline Json job_for(const std::string& op, int amount = 1) {
  Json job = Json::parse(R"({
    "buffers": {"x": {"dtype": "int32", "shape": [1000], "fill": "3 * i"}},
    "steps": [{"args": {"x": "x", "out": "y"}}],
    "checks": [{"buffer": "y", "equals": "3 * i + amount"}]})");
  job["steps"][0]["op"] = op;
  job["vars"]["amount"] = amount;
  return job;
}

/// Reads the next report of serve or watch. Its warnings and its error stand for standard error.
inline Outcome next_report(Process& process) {
  const std::optional<std::string> line = process.read_line();
  if (!line) throw std::runtime_error("no report came; standard error has:\n" + process.errors());
  const Json report = Json::parse(*line);
  Outcome outcome{report.at("exit_status"), *line + '\n'};
  for (const Json& warning : report.value("warnings", Json::array())) {
    outcome.err += warning.get<std::string>() + '\n';
  }
  if (!report.at("error").is_null()) outcome.err += report["error"]["message"].get<std::string>();
  return outcome;
}

inline Outcome ask(Process& server, const Json& request) {
  server.write_line(request.dump());
  return next_report(server);
}

inline Outcome run_on(Process& server, const std::string& op, int amount = 1) {
  return ask(server, {{"job", job_for(op, amount)}});
}

inline auto passes_quietly() {
  return testing::AllOf(passes(), testing::Field("warnings", &Outcome::err, ""));
}

using Faults = std::map<std::string, std::string>;

/// The message of each of validate's tests that failed, by its name.
inline Faults faults_in(const Outcome& outcome) {
  const Json report = outcome.json();
  Faults faults;
  for (const Json& test : report.at("tests")) {
    if (test.at("passed") == false) faults[test.at("name")] = test.at("message");
  }
  EXPECT_EQ(report.at("status"), faults.empty() ? "passed" : "failed");
  EXPECT_EQ(outcome.status, faults.empty() ? 0 : 1);
  return faults;
}

/// A test whose folder "plugins" is on the search path.
template <class Base>
class WithPlugins : public Base {
 protected:
  WithPlugins() {
    fs::create_directory(this->scratch / "plugins");
    this->environment["KERNDOCK_PLUGIN_PATH"] = (this->scratch / "plugins").string();
  }

  /// Replaces a file by renaming another over it.
  void put(const fs::path& file, std::string_view bytes) const {
    fs::create_directories((this->scratch / file).parent_path());
    fs::rename(this->scratch.write("incoming", bytes), this->scratch / file);
  }

  void install(const std::string& name, const fs::path& file = "plugins/p.so") const {
    put(file, fixture_bytes(name));
  }

  Outcome run_op(const std::string& op, int amount = 1, Words more = {}) const {
    return this->run_job(job_for(op, amount).dump(), std::move(more));
  }

  Process serve(Words more = {}) const {
    more.insert(more.begin(), {"serve", "--device", this->device()});
    return this->start(more);
  }

  /// Waits until the op "hold" runs, and gives the id of its process.
  int wait_until_held() const {
    EXPECT_TRUE(eventually([&] { return fs::exists(this->scratch / "held"); }));
    return std::stoi(this->take("held"));
  }

  /// The id of the worker behind a server, whose plugin p must be adder.c.
  int worker_of(Process& server) const {
    this->scratch.write("release", "");
    run_on(server, "p.hold");  // Only its file matters: the plugin may add any amount.
    fs::remove(this->scratch / "release");
    return wait_until_held();
  }
};

using PluginTest = WithPlugins<CommandTest>;
using PluginDeviceTest = WithPlugins<DeviceTest>;

}  // namespace kerndock::test
