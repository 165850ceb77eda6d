#include "loader/private_copy.hpp"

#include "core/error.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"

namespace kerndock::loader {

namespace fs = std::filesystem;

PrivateCopy::PrivateCopy(const fs::path& original, std::string_view bytes, const fs::path& scratch)
    : file_(platform::inspect_library(bytes)),
      folder_(scratch),
      path_(folder_.path() / original.filename()) {
  platform::write_file(path_, bytes);
  load_neighbours(file_, fs::weakly_canonical(fs::absolute(original)).parent_path());
  library_.emplace(path_);
}

/// The system knows a loaded library by the name inside it. One without a name has to be found
/// beside the copy, hence the link.
void PrivateCopy::load_neighbours(const platform::LibraryFile& file, const fs::path& folder) {
  std::vector<std::string> places = file.own_folders;
  places.emplace_back(".");
  for (const std::string& name : file.needed) {
    const fs::path link = folder_.path() / name;
    if (fs::path(name).has_parent_path() || fs::exists(link)) continue;
    for (const std::string& place : places) {
      const fs::path neighbour = (folder / place / name).lexically_normal();
      if (!platform::stamp_of(neighbour)) continue;
      fs::create_symlink(neighbour, link);
      if (platform::SharedLibrary::is_loaded(name)) break;
      at(fmt::format("it needs {}", neighbour.string()), [&] {
        load_neighbours(platform::inspect_library(platform::read_file(neighbour)),
                        neighbour.parent_path());
        neighbours_.emplace_back(neighbour);
      });
      break;
    }
  }
}

}  // namespace kerndock::loader
