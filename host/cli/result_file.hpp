#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/session.hpp"
#include "platform/output_file.hpp"

namespace kerndock::cli {

/// A file that a flag may ask for. It is opened before the long work, so that a bad path is
/// reported before any time is spent.
class ResultFile {
 public:
  /// With an empty path, write() does nothing.
  explicit ResultFile(const std::string& path) {
    if (!path.empty()) file_.emplace(path);
  }

  void write(const std::function<std::string()>& content) {
    if (!file_) return;
    file_->write(content());
    file_->commit();
  }

 private:
  std::optional<platform::OutputFile> file_;
};

/// The file of --trace, which collects the timelines of all runs for Perfetto.
class TraceFile {
 public:
  /// Throws at once if the file could not be written.
  explicit TraceFile(const std::filesystem::path& path) : file_(path) {}

  void add(const protocol::JobReport& report);

  /// Writes the file. A job that ended in an error may use files that nobody could list, so after
  /// an error this replaces nothing but an earlier trace.
  void commit(const Session& session);

 private:
  platform::OutputFile file_;
  std::vector<protocol::Timeline> timelines_;
  bool saw_error_ = false;
};

/// A trace or a report that the command line asks for.
struct FlagFile {
  std::string flag;
  std::string path;
};

std::vector<FlagFile> flag_files(const Arguments& arguments);

/// Refuses a flag whose file would replace another flag's, or one that the command line gives to be
/// read.
void refuse_overwriting(const Arguments& arguments);

}  // namespace kerndock::cli
