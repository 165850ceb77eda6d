#include "cli/result_file.hpp"

#include <map>

#include "core/error.hpp"

namespace kerndock::cli {
namespace {

/// Empty for no path, and for one that cannot be followed; opening that will say why.
std::filesystem::path resolved_path(const std::string& path) {
  std::error_code ignored;
  if (path.empty()) return {};
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path), ignored);
}

}  // namespace

void refuse_overwriting(const Arguments& arguments) {
  std::map<std::filesystem::path, std::string> uses{
      {resolved_path(arguments.replay), "the record"}};
  for (const std::string& job : arguments.jobs) uses.emplace(resolved_path(job), "the job");
  for (const auto& [flag, path] : {std::pair{"--out", arguments.out},
                                   {"--t4", arguments.t4},
                                   {"--html", arguments.html},
                                   {"--trace", arguments.trace}}) {
    const auto [use, is_free] =
        uses.emplace(resolved_path(path), fmt::format("the file of {}", flag));
    if (is_free || use->first.empty()) continue;
    throw input_error("{} {}: that would write over {}; give another name", flag, path,
                      use->second);
  }
}

}  // namespace kerndock::cli
