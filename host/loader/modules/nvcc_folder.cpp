#include "loader/modules/nvcc_folder.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/error.hpp"
#include "platform/narrow_name.hpp"
#include "platform/output_file.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

/// nvcc splits a path at its commas. On Windows, where a link needs a privilege, the quotes that
/// nvcc puts around a path have to do, and they hold all but a few characters.
bool is_plain_path(const fs::path& path) {
  const std::string text = path.string();
  if (platform::is_windows) return text.find_first_of("\"%!,\r\n") == text.npos;
  return is_plain_word(text) && text.find(',') == text.npos;
}

Error unusable_path(const fs::path& path) {
  return input_error(
      "nvcc would hand the name \"{}\" to a shell, which could misread it; use a name that has "
      "only "
      "letters, digits and _ . -",
      path.string());
}

/// nvcc resolves the links in its source's path, so a link cannot hide this folder's name.
fs::path plain_parent(const fs::path& scratch) {
  fs::path real = fs::weakly_canonical(fs::absolute(scratch));
  if (is_plain_path(real)) return real;
  if (platform::is_windows) throw unusable_path(real);
  return "/tmp";
}

}  // namespace

bool is_plain_word(std::string_view text) {
  const std::string_view signs = platform::is_windows ? "_-+=.,:/@\\~" : "_-+=.,:/@%";
  return std::ranges::all_of(text, [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || signs.find(letter) != signs.npos ||
           static_cast<unsigned char>(letter) >= 0x80;
  });
}

NvccFolder::NvccFolder(const fs::path& scratch) : temporary_(plain_parent(scratch)) {}

std::string NvccFolder::plain_folder(const fs::path& folder) {
  if (is_plain_path(folder)) return platform::narrow_name(folder);
  if (platform::is_windows) throw unusable_path(folder);
  const fs::path link = path() / fmt::format("link{}", links_.size());
  fs::create_directory_symlink(folder, link);
  links_.emplace_back(link, folder);
  return link.string();
}

std::string NvccFolder::plain_program(const fs::path& program) {
  if (is_plain_path(program)) return program.string();
  if (fs::is_directory(program)) return plain_folder(program);
  // A compiler goes by its own name, and finds its parts from the folder above its own.
  const fs::path folder = program.parent_path();
  if (program.is_relative() || !is_plain_path(program.filename())) throw unusable_path(program);
  const fs::path plain = is_plain_path(folder.filename())
                             ? plain_folder(folder.parent_path()) / folder.filename()
                             : fs::path(plain_folder(folder));
  return (plain / program.filename()).string();
}

std::string NvccFolder::plain_header(const fs::path& header) {
  if (is_plain_path(header)) return platform::narrow_name(header);
  const std::string name = header.is_absolute() && !platform::is_windows
                               ? (plain_folder(header.parent_path()) / header.filename()).string()
                               : header.string();
  if (name.find_first_of("\r\n") != name.npos) throw unusable_path(header);
  return add_header(name.find('"') == name.npos ? "#include \"" + name + "\"\n"
                                                : "#include <" + name + ">\n");
}

std::string NvccFolder::add_header(std::string_view text) {
  const fs::path file = path() / fmt::format("kerndock_option{}.h", headers_++);
  platform::write_file(file, text);
  return file.string();
}

std::string NvccFolder::with_real_names(std::string text, bool is_ptx) const {
  for (const auto& [link, folder] : links_) {
    const std::string real = (folder / "").string();
    if (is_ptx && real.find_first_of("\"\\\r\n") != real.npos) continue;
    boost::replace_all(text, (link / "").string(), real);
  }
  return text;
}

}  // namespace kerndock::loader
