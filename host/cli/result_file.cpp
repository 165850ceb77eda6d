#include "cli/result_file.hpp"

#include <map>

#include "core/error.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::cli {
namespace {

/// Whether a file exists, and holds something other than a trace as commit() writes it.
bool holds_other_data(const std::filesystem::path& path) {
  if (!platform::stamp_of(path)) return false;
  const platform::InputFile file(path);
  std::string start(std::min<uint64_t>(file.size(), protocol::trace_prefix.size()), '\0');
  file.read(0, std::as_writable_bytes(std::span(start)));
  return !start.empty() && start != protocol::trace_prefix;
}

}  // namespace

void TraceFile::add(const protocol::JobReport& report) {
  timelines_.push_back({report.job->file.string(), report.timeline});
  saw_error_ = saw_error_ || report.is_error();
}

void TraceFile::commit(const Session& session) {
  if (saw_error_ && holds_other_data(file_.path())) {
    return session.log(
        LogLevel::warning,
        fmt::format("{} is left as it was, because it is no trace and a job ended in an error",
                    file_.path().string()));
  }
  file_.write(protocol::trace_json(timelines_));
  file_.commit();
}

std::vector<FlagFile> flag_files(const Arguments& arguments) {
  std::vector<FlagFile> files{{"--out", arguments.out},
                              {"--t4", arguments.t4},
                              {"--html", arguments.html},
                              {"--trace", arguments.trace},
                              {"--report", arguments.report}};
  std::erase_if(files, [](const FlagFile& file) { return file.path.empty(); });
  return files;
}

void refuse_overwriting(const Arguments& arguments) {
  const std::vector<FlagFile> files = flag_files(arguments);
  if (files.empty()) return;
  std::map<platform::FileIdentity, std::string> uses;
  if (!arguments.replay.empty()) uses[platform::file_identity(arguments.replay)] = "the record";
  if (!arguments.suppressions.empty()) {
    uses[platform::file_identity(arguments.suppressions)] = "the suppressions";
  }
  for (const std::string& job : arguments.jobs) uses[platform::file_identity(job)] = "the job";
  for (const std::string& word : arguments.program) {
    if (platform::stamp_of(word))
      uses[platform::file_identity(word)] = "a file that the program is given";
  }
  for (const auto& [flag, path] : files) {
    const auto [use, is_free] =
        uses.emplace(platform::file_identity(path), fmt::format("the file of {}", flag));
    if (is_free) continue;
    throw input_error("{} {}: that would write over {}; give another name", flag, path,
                      use->second);
  }
}

}  // namespace kerndock::cli
