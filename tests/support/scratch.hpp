#pragma once

#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string_view>

#include "platform/temp_folder.hpp"

namespace kerndock::test {

/// A folder that lasts as long as one test.
class Scratch {
 public:
  const std::filesystem::path& path() const { return folder_.path(); }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return path() / name; }

  /// Writes a file, making its folders, and returns its full path. Throws if that fails.
  std::filesystem::path write(const std::filesystem::path& name, std::string_view content) const {
    std::filesystem::path file = path() / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream stream(file, std::ios::binary);
    stream << content;
    stream.close();
    if (!stream) throw std::runtime_error("the test cannot write " + file.string());
    return file;
  }

 private:
  platform::TempFolder folder_;
};

}  // namespace kerndock::test
