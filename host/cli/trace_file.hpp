#pragma once

#include "cli/session.hpp"
#include "platform/output_file.hpp"

namespace kerndock::cli {

/// The runs' timelines in Chrome's trace format, which Perfetto opens. Each run is a process.
class TraceFile {
 public:
  /// Fails at once if the file could not be written.
  explicit TraceFile(const std::filesystem::path& path) : file_(path) {}

  /// Takes the timeline out of a report.
  void add(Json& report);

  /// A job that ended in an error may use files that nobody could list. So after an error, the only
  /// file that is replaced is an earlier trace.
  void commit(const Session& session);

 private:
  platform::OutputFile file_;
  Json events_ = Json::array();
  size_t runs_ = 0;
  bool saw_error_ = false;
};

}  // namespace kerndock::cli
