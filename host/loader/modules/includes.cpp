#include "loader/modules/includes.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "loader/modules/macros.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

class HeaderFinder {
 public:
  HeaderFinder(const HeaderSearch& search, const Observer& observer)
      : search_(search), observer_(observer) {}

  Sources run() {
    for (const fs::path& source : search_.sources) {
      const Dependency& place = look_at(source);
      if (place.directives) add_file(place, true);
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
    const auto has_it = [&](const fs::path& folder) { return look_in(folder, header.name); };
    if (std::ranges::count_if(search_.last_folders, has_it) > 0) return;
    if (from.is_source && header.is_quoted && search_.working_folder &&
        has_it(*search_.working_folder)) {
      found_.uses_working_folder = true;
    }
  }

  bool look_in_folders(const std::string& name) {
    if (const auto built_in = search_.built_in.find(name); built_in != search_.built_in.end())
      add_text(built_in->second);
    const auto has_it = [&](const fs::path& folder) { return look_in(folder, name); };
    return std::ranges::count_if(search_.folders, has_it) > 0;
  }

  bool look_in(const fs::path& folder, const fs::path& name) {
    // One missing folder, such as "bits", stands for all the headers below it.
    if (name.is_relative() && name.has_parent_path()) {
      const fs::path top = folder / *name.begin();
      const auto [known, is_new] = folder_exists_.try_emplace(top.native());
      if (is_new) known->second = platform::stamp_of(top) || look_at(top).stamp;
      if (!known->second) return false;
    }
    const Dependency& place = look_at(folder / name);
    if (place.directives && search_.is_recursive) add_file(place, false);
    return place.directives != nullptr;
  }

  /// The result lasts until the next call.
  const Dependency& look_at(const fs::path& path) {
    const auto [known, is_new] = indexes_.try_emplace(path.native(), found_.places.size());
    if (is_new) {
      observer_.depends_on(path);
      found_.places.push_back(search_.examine(path));
    }
    return found_.places[known->second];
  }

  /// A file is searched once for each real folder in which it appears, under however many names.
  void add_file(const Dependency& place, bool is_source) {
    const fs::path folder = place.path.parent_path();
    const auto [real, is_new] = real_folders_.try_emplace(folder.native());
    std::error_code ignored;
    if (is_new) real->second = fs::canonical(folder, ignored);
    if (added_.insert((real->second / place.path.filename()).native()).second)
      files_.push_back({place.directives, folder, is_source});
  }

  void add_text(std::string_view text) {
    files_.push_back({std::make_shared<Directives>(read_directives(text))});
  }

  using Name = fs::path::string_type;

  const HeaderSearch& search_;
  const Observer& observer_;
  Sources found_;
  std::deque<File> files_;
  std::set<Name> added_;
  std::map<Name, size_t> indexes_;
  std::map<Name, fs::path> real_folders_;
  std::map<Name, bool> folder_exists_;
  std::map<std::string, bool> is_in_folders_;
};

}  // namespace

Sources find_sources(const HeaderSearch& search, const Observer& observer) {
  return HeaderFinder(search, observer).run();
}

}  // namespace kerndock::loader
