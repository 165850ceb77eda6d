#include "cli/commands.hpp"
#include "core/text.hpp"

namespace kerndock::cli {
namespace {

constexpr double default_timeout_seconds = 120;

class Validation {
 public:
  explicit Validation(Session& session) : session_(session), file_(session.plugin_file()) {}

  int run() {
    const Json device = or_throw(session_.supervisor().ask({{"command", "warm"}}, std::nullopt));
    const Json plugin = test("table", {{"command", "describe"}, {"attach", true}});
    if (!plugin.contains("error")) {
      test("exports", {{"command", "validate"}, {"test", "exports"}});
      std::vector<std::string> sound_ops;
      for (const Json& op : plugin["ops"]) {
        const std::string name = op["name"];
        test(file_.stem().string() + "." + name,
             {{"command", "validate"}, {"test", "op"}, {"ops", Json::array({name})}});
        if (tests_.back()["passed"] == true) sound_ops.push_back(name);
      }
      test("unloading", {{"command", "validate"}, {"test", "unloading"}, {"ops", sound_ops}});
    }
    const int status = failures_ > 0 ? 1 : untested_ > 0 ? engine::unverified_status : 0;
    session_.print({{"version", 1},
                    {"status", engine::status_name(status)},
                    {"plugin", file_},
                    {"devices", {device["id"]}},
                    {"tests", tests_}},
                   fmt::format("{} {}\n", file_.string(), summary()));
    return status;
  }

 private:
  std::string summary() const {
    if (failures_ > 0) return "FAILED " + plural(failures_, "test");
    if (untested_ == 0) return "passed";
    return fmt::format("is unverified, with {} not tested; validate it on a GPU",
                       plural(untested_, "op"));
  }

  Json test(const std::string& name, Json request) {
    request["file"] = file_;
    Json reply = session_.supervisor().ask(
        request, session_.arguments.timeout.value_or(default_timeout_seconds));
    session_.supervisor().retire();
    auto faults = reply.value("faults", std::vector<std::string>());
    if (reply.contains("error")) faults.push_back(reply["error"]["message"]);
    const std::string message = faults.empty() ? reply.value("note", "") : join(faults, "; ");
    const bool is_tested = reply.value("tested", true);
    failures_ += faults.empty() ? 0 : 1;
    untested_ += is_tested ? 0 : 1;
    tests_.push_back({{"name", name},
                      {"passed", is_tested && faults.empty()},
                      {"tested", is_tested},
                      {"message", message}});
    if (!session_.arguments.json) {
      const char* verdict = !is_tested ? "not tested" : faults.empty() ? "passed" : "FAILED";
      session_.print({}, fmt::format("  {:<24} {}{}{}\n", name, verdict,
                                     message.empty() ? "" : ": ", message));
    }
    return reply;
  }

  Session& session_;
  std::filesystem::path file_;
  Json tests_ = Json::array();
  size_t failures_ = 0;
  size_t untested_ = 0;
};

}  // namespace

int validate(Session& session) { return Validation(session).run(); }

}  // namespace kerndock::cli
