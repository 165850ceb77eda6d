#include <array>

#include "cli/commands.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

constexpr double test_timeout_seconds = 120;

/// Runs the conformance tests on a plugin. Each test gets a new worker, since any of them may crash
/// or leave the plugin in a bad state.
class ValidateCommand {
 public:
  explicit ValidateCommand(Session& session)
      : session_(session),
        timeout_seconds_(session.arguments.timeout.value_or(test_timeout_seconds)),
        result_{.plugin = session.plugin_file()} {}

  int run() {
    result_.device = session_.supervisor().ask(protocol::OpenDevice{}).id();
    if (const auto plugin = test_table()) {
      test("exports", "exports", {});
      std::vector<std::string> sound_ops;
      for (const protocol::OpDescription& op : plugin->ops) {
        const std::string name = result_.plugin.stem().string() + "." + op.name;
        if (test(name, "op", {op.name}) == Status::passed) sound_ops.push_back(op.name);
      }
      test("unloading", "unloading", sound_ops);
    }
    session_.print_result(result_, fmt::format("{} {}\n", result_.plugin.string(), summary()));
    return result_.exit_status();
  }

 private:
  using Status = protocol::PluginTest::Status;

  /// Loads the plugin and attaches it to the device. Returns its description if that works.
  std::optional<protocol::PluginDescription> test_table() {
    std::optional<protocol::PluginDescription> plugin;
    conformance::Verdict verdict;
    try {
      plugin = session_.supervisor().ask(
          protocol::DescribePlugin{.file = result_.plugin, .attaches = true}, timeout_seconds_);
    } catch (const worker::RequestFailed& failed) {
      verdict.faults.emplace_back(failed.what());
    }
    finish_test("table", verdict);
    return plugin;
  }

  Status test(const std::string& name, const std::string& kind,
              const std::vector<std::string>& ops) {
    conformance::Verdict verdict;
    try {
      verdict = session_.supervisor().ask(protocol::TestPlugin{result_.plugin, kind, ops},
                                          timeout_seconds_);
    } catch (const worker::RequestFailed& failed) {
      verdict.faults.emplace_back(failed.what());
    }
    return finish_test(name, verdict);
  }

  /// Retires the test's worker, and records and prints the test's result.
  Status finish_test(const std::string& name, const conformance::Verdict& verdict) {
    session_.supervisor().retire();
    protocol::PluginTest test{verdict.is_tested ? Status::passed : Status::not_tested, name,
                              verdict.note};
    if (!verdict.faults.empty()) {
      test.status = Status::failed;
      test.message = join(verdict.faults, "; ");
    }
    result_.tests.push_back(test);
    if (!session_.arguments.json) {
      constexpr std::array words{"passed", "FAILED", "not tested"};
      session_.print(fmt::format("  {:<24} {}{}{}\n", name,
                                 words.at(static_cast<size_t>(test.status)),
                                 test.message.empty() ? "" : ": ", test.message));
    }
    return test.status;
  }

  std::string summary() const {
    const size_t failed = result_.count(Status::failed);
    const size_t untested = result_.count(Status::not_tested);
    if (failed > 0) return "FAILED " + plural(failed, "test");
    if (untested == 0) return "passed";
    return fmt::format("is unverified, with {} not tested; validate it on a GPU",
                       plural(untested, "op"));
  }

  Session& session_;
  double timeout_seconds_;
  protocol::ValidationResult result_;
};

}  // namespace

int validate(Session& session) { return ValidateCommand(session).run(); }

}  // namespace kerndock::cli
