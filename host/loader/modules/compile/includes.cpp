#include "loader/modules/compile/includes.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "core/error.hpp"
#include "loader/modules/compile/macros.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

class HeaderFinder {
 public:
  HeaderFinder(const HeaderSearch& search, const Observer& observer)
      : search_(search), observer_(observer) {}

  FoundSources run() {
    for (const fs::path& source : search_.sources) {
      const Dependency& dependency = look_at(source);
      if (dependency.directives) add_file(dependency, true);
    }
    add_text(search_.preamble);
    // A header that is named through a macro may give that macro, or another, more definitions.
    for (size_t searched = 0; searched < files_.size();) {
      for (; searched < files_.size(); ++searched) {
        for (const HeaderName& name : files_[searched].directives->includes)
          find(name, files_[searched]);
      }
      find_computed_names();
    }
    return std::move(found_);
  }

 private:
  struct File {
    std::shared_ptr<const Directives> directives;
    std::optional<fs::path> folder;
    bool is_source = false;
  };

  void find_computed_names() {
    std::vector<const Directives*> all;
    all.reserve(files_.size());
    for (const File& file : files_) all.push_back(file.directives.get());
    HeaderMacros macros(all);
    for (size_t index = 0; index < all.size(); ++index) {
      for (const HeaderName& name : macros.names_in(*all[index])) find(name, files_[index]);
    }
    if (!macros.is_complete()) found_.is_complete = false;
  }

  void find(const HeaderName& header, const File& from) {
    if (header.name.empty()) return;
    const bool is_beside = from.folder && look_in(*from.folder, header.name);
    const auto [known, is_new] = is_in_folders_.try_emplace(header.name);
    if (is_new) known->second = look_in_folders(header.name);
    if (known->second || (is_beside && header.is_quoted)) return;
    if (std::ranges::any_of(search_.opaque_folders, [&](const fs::path& folder) {
          return platform::stamp_of(folder / header.name).has_value();
        })) {
      return;
    }
    if (look_in_all(search_.last_folders, header.name)) return;
    if (from.is_source && header.is_quoted && search_.working_folder &&
        look_in(*search_.working_folder, header.name)) {
      found_.uses_working_folder = true;
    }
  }

  bool look_in_folders(const std::string& name) {
    if (const auto built_in = search_.built_in.find(name); built_in != search_.built_in.end())
      add_text(built_in->second);
    return look_in_all(search_.folders, name);
  }

  /// Looks in every folder, even after one has had the header.
  bool look_in_all(const std::vector<fs::path>& folders, const std::string& name) {
    bool is_found = false;
    for (const fs::path& folder : folders) {
      if (look_in(folder, name)) is_found = true;
    }
    return is_found;
  }

  bool look_in(const fs::path& folder, const fs::path& name) {
    // One missing folder, such as "bits", stands for all the headers below it.
    if (name.is_relative() && name.has_parent_path()) {
      const fs::path top = folder / *name.begin();
      const auto [known, is_new] = folder_exists_.try_emplace(top.native());
      // look_at() makes a missing folder a dependency, so that its appearing is noticed.
      if (is_new) known->second = platform::stamp_of(top) || look_at(top).stamp;
      if (!known->second) return false;
    }
    const Dependency& dependency = look_at(folder / name);
    if (dependency.directives && search_.is_recursive) add_file(dependency, false);
    return dependency.directives != nullptr;
  }

  /// Examines a path once, and records it as a dependency. The result lasts until the next call.
  const Dependency& look_at(const fs::path& path) {
    const auto [known, is_new] = indexes_.try_emplace(path.native(), found_.dependencies.size());
    if (is_new) {
      observer_.depends_on(path);
      found_.dependencies.push_back(search_.examine(path));
    }
    return found_.dependencies[known->second];
  }

  /// A file is searched once for each real folder in which it appears, under however many names.
  void add_file(const Dependency& dependency, bool is_source) {
    const fs::path folder = dependency.path.parent_path();
    const auto [real, is_new] = real_folders_.try_emplace(folder.native());
    std::error_code ignored;
    if (is_new) real->second = fs::canonical(folder, ignored);
    if (added_.insert((real->second / dependency.path.filename()).native()).second)
      files_.push_back({dependency.directives, folder, is_source});
  }

  void add_text(std::string_view text) {
    files_.push_back({std::make_shared<Directives>(read_directives(text))});
  }

  using Name = fs::path::string_type;

  const HeaderSearch& search_;
  const Observer& observer_;
  FoundSources found_;
  std::deque<File> files_;
  std::set<Name> added_;
  std::map<Name, size_t> indexes_;
  std::map<Name, fs::path> real_folders_;
  std::map<Name, bool> folder_exists_;
  std::map<std::string, bool> is_in_folders_;
};

}  // namespace

bool Dependency::is_current() const {
  if (is_stamp_reliable && platform::stamp_of(path) == stamp) return true;
  const Dependency now = examine_file_once(path);
  return now.digest == digest && now.stamp.has_value() == stamp.has_value();
}

bool Dependency::is_older_than(std::chrono::system_clock::time_point time) const {
  using namespace std::chrono_literals;
  if (!stamp) return true;
  // FAT counts in steps of two seconds, and other file systems in the ticks of the kernel's clock.
  const std::chrono::nanoseconds changed(stamp->changed_ns);
  return changed + (changed % 10ms == 0ns ? 2s : 20ms) < time.time_since_epoch();
}

Dependency examine_file(const std::filesystem::path& path) {
  const auto now = std::chrono::system_clock::now();
  Dependency dependency{.path = path, .stamp = platform::stamp_of(path)};
  if (!dependency.stamp) return dependency;
  std::string text;
  try {
    text = platform::read_file(path);
  } catch (const Error&) {  // a folder, or a file that the compiler cannot read either
    return dependency;
  }
  dependency.digest = store::digest(text);
  dependency.is_stamp_reliable = dependency.is_older_than(now);
  dependency.directives = std::make_shared<Directives>(read_directives(text));
  return dependency;
}

Dependency examine_file_once(const std::filesystem::path& path) {
  static std::mutex mutex;
  // The table is never destroyed, since a module may be compiled while the process exits.
  static auto* const known = new std::map<std::filesystem::path::string_type, Dependency>;
  const auto stamp = platform::stamp_of(path);
  if (!stamp) return {path};
  const std::scoped_lock lock(mutex);
  Dependency& dependency = (*known)[path.native()];
  if (!dependency.is_stamp_reliable || dependency.stamp != stamp) dependency = examine_file(path);
  return dependency;
}

FoundSources find_sources(const HeaderSearch& search, const Observer& observer) {
  return HeaderFinder(search, observer).run();
}

}  // namespace kerndock::loader
