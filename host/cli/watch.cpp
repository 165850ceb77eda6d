#include <algorithm>
#include <thread>

#include "cli/commands.hpp"
#include "cli/report_text.hpp"

namespace kerndock::cli {
namespace {

using namespace std::chrono_literals;

/// Looking at a few files this often costs nothing, and unlike notifications it works on every
/// system and over a network.
constexpr auto interval = 25ms;

/// A linker removes or empties its output well before it writes it.
constexpr auto patience_for_content = 3s;

/// Updates the stamps of the files, and returns whether any had changed.
bool look_again(worker::Dependencies& files) {
  bool changed = false;
  for (auto& [file, stamp] : files) {
    const auto now = platform::stamp_of(file);
    if (stamp != now) changed = true;
    stamp = now;
  }
  return changed;
}

bool any_was_emptied(const worker::Dependencies& before, const worker::Dependencies& files) {
  return std::ranges::any_of(files, [&](const auto& entry) {
    const auto& [file, stamp] = entry;
    return stamp != before.at(file) && (!stamp || stamp->size == 0);
  });
}

void wait_for_change(const worker::Dependencies& before) {
  worker::Dependencies files = before;
  while (!look_again(files)) std::this_thread::sleep_for(interval);
  const auto deadline = std::chrono::steady_clock::now() + patience_for_content;
  do {  // until the editor or the linker has finished
    std::this_thread::sleep_for(interval);
  } while (look_again(files) ||
           (any_was_emptied(before, files) && std::chrono::steady_clock::now() < deadline));
}

}  // namespace

int watch(Session& session) {
  engine::RunRequest request = session.run_request();
  request.file = session.arguments.jobs.at(0);
  std::optional<double> previous_ms;
  for (;;) {
    worker::Dependencies files{{request.file, platform::stamp_of(request.file)}};
    protocol::JobReport report =
        session.supervisor().run(request, session.arguments.timeout, &files);
    // An output that replaces an input is no reason to run again.
    for (const results::OutputReport& output : report.outcome.outputs) {
      for (auto& [file, stamp] : files) {
        std::error_code missing;
        if (equivalent(file, output.path, missing)) stamp = platform::stamp_of(file);
      }
    }
    report.previous_ms = previous_ms;
    if (report.outcome.ms) previous_ms = report.outcome.ms;
    show_report(session, report);
    session.supervisor().warm_up();
    session.log(LogLevel::info, "waiting for a change; Ctrl-C ends");
    wait_for_change(files);
  }
}

}  // namespace kerndock::cli
