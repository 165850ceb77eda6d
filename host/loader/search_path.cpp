#include "loader/search_path.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "platform/shared_library.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {

namespace fs = std::filesystem;

namespace {

/// Whether a file is not a plugin, but a library that stands beside the plugins which use it.
bool is_helper_library(const fs::path& file) {
  if (!platform::is_windows && !file.filename().string().starts_with("lib")) return false;
  try {
    const platform::LibraryFile library = platform::inspect_library(platform::read_file(file));
    return std::ranges::count(library.exported, "plugin_entry") == 0;
  } catch (const Error&) {
    return false;
  }
}

/// Returns the folder of the bundled plugins. A package for another language may have no bin/ and
/// lib/, and keeps them beside the library.
fs::path bundled_folder() {
  fs::path beside = platform::code_folder() / "kerndock" / "plugins";
  std::error_code missing;
  if (fs::is_directory(beside, missing)) return beside;
  return installation_folder() / "lib" / "kerndock" / "plugins";
}

}  // namespace

fs::path installation_folder() { return platform::code_folder().parent_path(); }

SearchPath::SearchPath(std::vector<fs::path> first, std::string option)
    : folders_(std::move(first)), option_(std::move(option)) {
  const std::string variable = platform::environment("KERNDOCK_PLUGIN_PATH").value_or("");
  for (const std::string& folder : split(variable, platform::path_separator)) {
    if (!folder.empty()) folders_.emplace_back(folder);  // an empty entry is not "."
  }
  if (const auto data = platform::user_data_folder()) folders_.push_back(*data / "plugins");
  folders_.push_back(bundled_folder());
}

fs::path SearchPath::find(const std::string& name, const Observer& observer) const {
  if (name.empty() || name.find_first_of("/\\") != name.npos) {
    throw input_error("\"{}\" is no plugin's name; give its folder with {}", name, option_);
  }
  const std::string file_name = name + std::string(platform::library_extension);
  std::string searched;
  for (const fs::path& folder : folders_) {
    const fs::path file = folder / file_name;
    observer.depends_on(file);
    if (platform::stamp_of(file)) return file;
    searched += "\n  " + folder.string();
  }
  std::vector<std::string> known;
  for (const fs::path& file : list()) known.push_back(file.stem().string());
  throw plugin_error("{}\nThere is no {} in:{}\nPut it in one of these, or give its folder with {}",
                     unknown_name("plugin", name, known), file_name, searched, option_);
}

std::vector<fs::path> SearchPath::list() const {
  std::map<fs::path, fs::path> files;
  for (const fs::path& folder : folders_) {
    std::error_code missing;
    for (const fs::path& file : fs::directory_iterator(folder, missing)) {
      if (file.extension() != platform::library_extension || !platform::stamp_of(file)) continue;
      if (!is_helper_library(file)) files.try_emplace(file.stem(), file);
    }
  }
  std::vector<fs::path> sorted;
  sorted.reserve(files.size());
  for (const auto& [name, file] : files) sorted.push_back(file);
  return sorted;
}

}  // namespace kerndock::loader
