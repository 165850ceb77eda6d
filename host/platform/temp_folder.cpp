#include "platform/temp_folder.hpp"

namespace kerndock::platform {

void TempFolder::remove_all_in(const std::filesystem::path& parent) {
  std::error_code ignored;
  for (const std::filesystem::path& entry : std::filesystem::directory_iterator(parent, ignored)) {
    if (entry.filename().string().starts_with(name_prefix)) {
      std::filesystem::remove_all(entry, ignored);
    }
  }
}

}  // namespace kerndock::platform
