#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/arguments.hpp"
#include "platform/output_file.hpp"

namespace kerndock::cli {

/// A file that a flag may ask for. It is opened before the long work, so that a bad path costs
/// none.
class ResultFile {
 public:
  /// An empty path asks for nothing.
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

/// A trace or a report that the command line asks for.
struct FlagFile {
  std::string flag;
  std::string path;
};

std::vector<FlagFile> flag_files(const Arguments& arguments);

/// Refuses a flag whose file would replace a job, a record, or another flag's file.
void refuse_overwriting(const Arguments& arguments);

}  // namespace kerndock::cli
