#pragma once

#include <filesystem>
#include <fstream>
#include <string_view>

#include "platform/temp_folder.hpp"

namespace kerndock::test {

/// A folder that lasts as long as one test.
class Scratch {
 public:
  const std::filesystem::path& path() const { return folder_.path(); }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }

  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::create_directories((path() / name).parent_path());
    std::ofstream(path() / name, std::ios::binary) << content;
    return path() / name;
  }

 private:
  platform::TempFolder folder_;
};

}  // namespace kerndock::test
