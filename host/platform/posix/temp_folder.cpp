#include "platform/temp_folder.hpp"

#include <cstdlib>

#include "core/error.hpp"
#include "platform/posix/errors.hpp"
#include "platform/system.hpp"

namespace kerndock::platform {

TempFolder::TempFolder() : TempFolder(temporary_folder()) {}

TempFolder::TempFolder(const std::filesystem::path& parent) {
  std::string pattern = (std::filesystem::absolute(parent) / name_prefix).string() + "XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) {
    throw input_error("cannot make a temporary folder in {}: {}; set TMPDIR to a writable folder",
                      parent.string(), last_error());
  }
  path_ = pattern;
}

TempFolder::~TempFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace kerndock::platform
