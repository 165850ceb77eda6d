#pragma once

#include <functional>
#include <map>

#include "core/observer.hpp"
#include "loader/modules/dependency.hpp"

// NVRTC cannot tell which files it has read, and no compiler tells where it looked in vain. So the
// host follows the #include lines itself. It takes every branch of every #if and looks for each
// name in every folder, which gives all the files that a compiler could read, and often a few more.
namespace kerndock::loader {

struct HeaderSearch {
  std::vector<std::filesystem::path> sources;
  /// Directives that come before the sources.
  std::string preamble;
  std::vector<std::filesystem::path> folders;

  /// A name that `folders` lack is looked for in `last_folders`, unless it is in one of the
  /// `opaque_folders`, whose files are left out of the search.
  std::vector<std::filesystem::path> opaque_folders;
  std::vector<std::filesystem::path> last_folders;
  /// Where a name that a source gives in quotes is looked for if it is nowhere else.
  std::optional<std::filesystem::path> working_folder;

  /// The texts of headers that are no files, by name.
  std::map<std::string, std::string_view> built_in;
  /// Whether the headers that are found are searched in their turn.
  bool is_recursive = true;
  std::function<Dependency(const std::filesystem::path&)> examine = examine_file;
};

struct Sources {
  /// Every place that was looked at, in the order of the search, which starts with the sources.
  std::vector<Dependency> places;
  /// False if a header is named through macros whose values are not known.
  bool is_complete = true;
  bool uses_working_folder = false;
};

/// The observer hears of each place before it is looked at.
Sources find_sources(const HeaderSearch& search, const Observer& observer);

}  // namespace kerndock::loader
