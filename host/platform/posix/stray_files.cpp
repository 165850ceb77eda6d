#include "platform/stray_files.hpp"

#include <fmt/core.h>

#include <random>

#include "platform/system.hpp"

namespace kerndock::platform {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view prefix = ".kerndock-";

fs::path note_for(const fs::path& name) {
  return temporary_folder() / (name.filename().string() + ".note");
}

}  // namespace

fs::path claim_stray_name(const fs::path& folder) {
  std::random_device random;
  fs::path name = folder / fmt::format("{}{:08x}{:08x}", prefix, random(), random());
  std::error_code ignored;
  fs::create_symlink(name, note_for(name), ignored);
  return name;
}

void release_stray_name(const fs::path& name) {
  std::error_code ignored;
  fs::remove(note_for(name), ignored);
}

void remove_stray_files(const fs::path& temporary_folder) {
  std::error_code ignored;
  for (const fs::path& note : fs::directory_iterator(temporary_folder, ignored)) {
    const fs::path file = fs::read_symlink(note, ignored);
    if (file.filename().string().starts_with(prefix)) fs::remove(file, ignored);
  }
}

}  // namespace kerndock::platform
