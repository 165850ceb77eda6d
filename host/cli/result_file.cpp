#include "cli/result_file.hpp"

#include <map>

#include "core/error.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::cli {

std::vector<FlagFile> flag_files(const Arguments& arguments) {
  std::vector<FlagFile> files{{"--out", arguments.out},
                              {"--t4", arguments.t4},
                              {"--html", arguments.html},
                              {"--trace", arguments.trace}};
  std::erase_if(files, [](const FlagFile& file) { return file.path.empty(); });
  return files;
}

void refuse_overwriting(const Arguments& arguments) {
  const std::vector<FlagFile> files = flag_files(arguments);
  if (files.empty()) return;
  std::map<platform::FileIdentity, std::string> uses;
  if (!arguments.replay.empty()) uses[platform::file_identity(arguments.replay)] = "the record";
  for (const std::string& job : arguments.jobs) uses[platform::file_identity(job)] = "the job";
  for (const auto& [flag, path] : files) {
    const auto [use, is_free] =
        uses.emplace(platform::file_identity(path), fmt::format("the file of {}", flag));
    if (is_free) continue;
    throw input_error("{} {}: that would write over {}; give another name", flag, path,
                      use->second);
  }
}

}  // namespace kerndock::cli
