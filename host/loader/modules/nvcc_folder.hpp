#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "platform/temp_folder.hpp"

// nvcc runs its tools through a shell, and quotes little of what it copies into their commands. So
// it is only ever given plain text, which no shell can take for anything else. A folder with any
// other name goes by a link, and any other text goes in a header.
namespace kerndock::loader {

/// Whether a shell takes the text for one word, as it stands.
bool is_plain_word(std::string_view text);

/// The temporary folder of one run of nvcc, whose own name is plain.
class NvccFolder {
 public:
  /// It is made within `scratch` if that has a plain name, and otherwise within /tmp.
  explicit NvccFolder(const std::filesystem::path& scratch);

  const std::filesystem::path& path() const { return temporary_.path(); }

  /// A plain name for an absolute folder, or for a program in one.
  std::string plain_folder(const std::filesystem::path& folder);
  std::string plain_program(const std::filesystem::path& program);
  /// The plain name of a header that has the same effect as `header`.
  std::string plain_header(const std::filesystem::path& header);
  /// Writes a new header, and gives its plain name.
  std::string add_header(std::string_view text);

  /// Puts the folders' real names in place of the links. In PTX, a name that would need escapes
  /// stays as it is.
  std::string with_real_names(std::string text, bool is_ptx = false) const;

 private:
  platform::TempFolder temporary_;
  /// Each link, and the folder that it stands for.
  std::vector<std::pair<std::filesystem::path, std::filesystem::path>> links_;
  size_t headers_ = 0;
};

}  // namespace kerndock::loader
