#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>

#include "core/observer.hpp"
#include "loader/modules/compile/directives.hpp"
#include "platform/input_file.hpp"

// NVRTC cannot tell which files it has read, and no compiler tells where it looked in vain. So the
// host follows the #include lines itself. It takes every branch of every #if and looks for each
// name in every folder, which gives all the files that a compiler could read, and often a few more.
//
// With the folders a/ and b/, #include <x.h> makes both a/x.h and b/x.h dependencies, even if only
// b/x.h exists. A cached module is then out of date as soon as a/x.h appears.
namespace kerndock::loader {

/// A path at which a compiler may look for a header, and what was there.
struct Dependency {
  std::filesystem::path path;
  /// The digest of the file's contents. It is empty if there was no file that could be read.
  std::string digest;
  /// The stamp from before the file was read. A folder has one too.
  std::optional<platform::FileStamp> stamp;
  /// The file was old enough that any later change must also change its stamp.
  bool is_stamp_reliable = false;
  /// The file's directives, or null if there was no file.
  std::shared_ptr<const Directives> directives;

  /// Whether the path still has the same contents, or still has no file.
  bool is_current() const;
  /// Whether the file was last changed before `time`, however coarse its file system's clock is.
  bool is_older_than(std::chrono::system_clock::time_point time) const;
};

/// Reads the file, if there is one.
Dependency examine_file(const std::filesystem::path& path);

/// As examine_file(), but a file that this process has read before is read again only if its stamp
/// differs. Tuning would otherwise read the toolkit's headers once more for every candidate.
Dependency examine_file_once(const std::filesystem::path& path);

/// Where a search for headers starts, and where it looks.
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

struct FoundSources {
  /// Every path that was looked at, in the order of the search, which starts with the sources.
  std::vector<Dependency> dependencies;
  /// False if a header is named through macros whose values are not known.
  bool is_complete = true;
  bool uses_working_folder = false;
};

/// Searches for the headers. The observer hears of each path before it is looked at.
FoundSources find_sources(const HeaderSearch& search, const Observer& observer);

}  // namespace kerndock::loader
