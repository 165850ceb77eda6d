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
  void commit();

 private:
  platform::OutputFile file_;
  Json events_ = Json::array();
  size_t runs_ = 0;
};

}  // namespace kerndock::cli
