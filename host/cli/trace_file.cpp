#include "cli/trace_file.hpp"

namespace kerndock::cli {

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
}

void TraceFile::commit() {
  file_.write(worker::to_line({{"traceEvents", events_}, {"displayTimeUnit", "ms"}}));
  file_.commit();
}

}  // namespace kerndock::cli
