#include "loader/modules/includes.hpp"

#include "core/text.hpp"
#include "platform/input_file.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

bool take(std::string_view& text, std::string_view word) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  if (!text.starts_with(word)) return false;
  text.remove_prefix(word.size());
  return true;
}

std::vector<std::string> included_names(std::string_view text, bool& complete) {
  std::vector<std::string> names;
  for (const std::string& whole : split(text, '\n')) {
    std::string_view line = whole;
    take(line, "\xef\xbb\xbf");
    if (!take(line, "#") || !take(line, "include")) continue;
    if (take(line, "\"") || take(line, "<")) {
      names.emplace_back(line.substr(0, line.find_first_of("\">")));
    } else {
      complete = false;
    }
  }
  return names;
}

}  // namespace

Sources read_sources(const fs::path& file, const std::vector<fs::path>& include_dirs,
                     const Observer& observer) {
  Sources sources;
  for (std::vector pending{file}; !pending.empty();) {
    const fs::path next = pending.back();
    pending.pop_back();
    const auto [entry, is_new] = sources.files.try_emplace(fs::weakly_canonical(next));
    if (!is_new) continue;
    entry->second = platform::read_file(next);
    std::vector<fs::path> folders = include_dirs;
    folders.push_back(next.parent_path());
    for (const std::string& name : included_names(entry->second, sources.complete)) {
      for (const fs::path& folder : folders) {
        observer.depends_on(folder / name);
        std::error_code missing;
        if (fs::is_regular_file(folder / name, missing)) pending.push_back(folder / name);
      }
    }
  }
  return sources;
}

}  // namespace kerndock::loader
