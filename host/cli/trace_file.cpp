#include "cli/trace_file.hpp"

namespace kerndock::cli {
namespace {

/// Whether a file exists, and holds something other than a trace as commit() writes it.
bool holds_other_data(const std::filesystem::path& path) {
  constexpr std::string_view trace_start = R"({"displayTimeUnit")";
  if (!platform::stamp_of(path)) return false;
  const platform::InputFile file(path);
  std::string start(std::min<uint64_t>(file.size(), trace_start.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  return !start.empty() && start != trace_start;
}

}  // namespace

void TraceFile::add(Json& report) {
  const size_t process = ++runs_;
  const auto name = [&](const char* what, size_t thread, const Json& text) {
    events_.push_back({{"ph", "M"},
                       {"name", what},
                       {"pid", process},
                       {"tid", thread},
                       {"args", {{"name", text}}}});
  };
  name("process_name", 0, report["job"]);
  std::map<std::string, size_t> threads;
  for (const Json& span : report["trace"]) {
    const auto [thread, is_new] = threads.emplace(span["track"], threads.size() + 1);
    if (is_new) name("thread_name", thread->second, span["track"]);
    events_.push_back({{"ph", "X"},
                       {"name", span["name"]},
                       {"pid", process},
                       {"tid", thread->second},
                       {"ts", span["start"]},
                       {"dur", span["duration"]}});
  }
  report.erase("trace");
  saw_error_ = saw_error_ || report["status"] == "error";
}

void TraceFile::commit(const Session& session) {
  if (saw_error_ && holds_other_data(file_.path())) {
    return session.log(
        LogLevel::warning,
        fmt::format("{} is left as it was, because it is no trace and a job ended in an error",
                    file_.path().string()));
  }
  file_.write(worker::to_line({{"traceEvents", events_}, {"displayTimeUnit", "ms"}}));
  file_.commit();
}

}  // namespace kerndock::cli
