#include <algorithm>
#include <charconv>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compile/flags.hpp"
#include "loader/modules/compiler.hpp"
#include "platform/input_file.hpp"
#include "platform/narrow_name.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "platform/system.hpp"
#include "platform/temp_folder.hpp"

// nvcc runs its tools through a shell, and quotes little of what it copies into their commands. It
// is therefore only ever given plain words, which no shell can take for anything else. A folder
// with any other name is reached through a link, and any other text goes into a header. For
// example, -I"my files" becomes -I=FOLDER/link0, and -DSIZE=(2*N) becomes a #define in a header
// that is included first. Whatever cannot be made plain is refused.
namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

/// Whether a shell takes the text for one word, as it stands.
bool is_plain_word(std::string_view text) {
  const std::string_view signs = platform::is_windows ? "_-+=.,:/@\\~" : "_-+=.,:/@%";
  return std::ranges::all_of(text, [&](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || signs.find(letter) != signs.npos ||
           static_cast<unsigned char>(letter) >= 0x80;
  });
}

/// Whether nvcc may be given a path as it stands. It splits one at its commas. On Windows, a link
/// needs a privilege, so the host relies on nvcc's quotes, which protect all but a few characters.
bool is_plain_path(const fs::path& path) {
  const std::string text = path.string();
  if (platform::is_windows) return text.find_first_of("\"%!,\r\n") == text.npos;
  return is_plain_word(text) && text.find(',') == text.npos;
}

Error unusable_path(const fs::path& path) {
  return input_error(
      "nvcc would hand the name \"{}\" to a shell, which could misread it; use a name that has "
      "only letters, digits and _ . -",
      path.string());
}

/// Returns `scratch` if its real name is plain, and otherwise /tmp. A link would not help here,
/// because nvcc resolves the links in its source's path.
fs::path plain_parent(const fs::path& scratch) {
  fs::path real = fs::weakly_canonical(fs::absolute(scratch));
  if (is_plain_path(real)) return real;
  if (platform::is_windows) throw unusable_path(real);
  return "/tmp";
}

/// The temporary folder of one run of nvcc, whose own name is plain.
class NvccFolder {
 public:
  /// Makes the folder within `scratch` if that has a plain name, and otherwise within /tmp.
  explicit NvccFolder(const fs::path& scratch) : temporary_(plain_parent(scratch)) {}

  const fs::path& path() const { return temporary_.path(); }

  /// Returns a plain name for an absolute folder.
  std::string plain_folder(const fs::path& folder) {
    if (is_plain_path(folder)) return platform::narrow_name(folder);
    if (platform::is_windows) throw unusable_path(folder);
    const fs::path link = path() / fmt::format("link{}", links_.size());
    fs::create_directory_symlink(folder, link);
    links_.emplace_back(link, folder);
    return link.string();
  }

  /// Returns a plain name for a program, or for the folder that holds one.
  std::string plain_program(const fs::path& program) {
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

  /// Returns the plain name of a header that has the same effect as `header`.
  std::string plain_header(const fs::path& header) {
    if (is_plain_path(header)) return platform::narrow_name(header);
    const std::string name = header.is_absolute() && !platform::is_windows
                                 ? (plain_folder(header.parent_path()) / header.filename()).string()
                                 : header.string();
    if (name.find_first_of("\r\n") != name.npos) throw unusable_path(header);
    return add_header(name.find('"') == name.npos ? "#include \"" + name + "\"\n"
                                                  : "#include <" + name + ">\n");
  }

  /// Writes a new header, and gives its plain name.
  std::string add_header(std::string_view text) {
    const fs::path file = path() / fmt::format("kerndock_option{}.h", headers_++);
    platform::write_file(file, text);
    return file.string();
  }

  /// Puts the folders' real names in place of the links. In PTX, a name that would need escapes
  /// stays as it is.
  std::string with_real_names(std::string text, bool is_ptx = false) const {
    for (const auto& [link, folder] : links_) {
      const std::string real = (folder / "").string();
      if (is_ptx && real.find_first_of("\"\\\r\n") != real.npos) continue;
      text = replace_each(text, (link / "").string(), real);
    }
    return text;
  }

 private:
  platform::TempFolder temporary_;
  /// Each link, and the folder that it stands for.
  std::vector<std::pair<fs::path, fs::path>> links_;
  size_t headers_ = 0;
};

void require_plain(const std::string& word, const std::string& what) {
  if (is_plain_word(word)) return;
  throw input_error(
      "nvcc would hand {} to a shell, which could run a part of it; only a macro or a path may "
      "hold such characters, and each word is an option of its own",
      what);
}

void add_macros(const std::vector<MacroFlag>& macros, NvccFolder& folder,
                std::vector<std::string>& words) {
  const auto spelled = [](const MacroFlag& macro) {
    return macro.value ? fmt::format("-D{}={}", macro.name, *macro.value) : "-U" + macro.name;
  };
  const auto fits_command = [&](const MacroFlag& macro) {
    const std::string word = spelled(macro);
    return is_plain_word(word) && word.find_first_of(",\\") == word.npos;
  };
  // The header is read after the command's macros, so from its first on it holds them all.
  const auto first_in_header = std::ranges::find_if_not(macros, fits_command);
  std::transform(macros.begin(), first_in_header, std::back_inserter(words), spelled);
  std::string text;
  for (const MacroFlag& macro : std::ranges::subrange(first_in_header, macros.end()))
    text += macro.directive();
  if (text.empty()) return;
  // Only the host compiler's own -include comes before cuda_runtime.h, as a -D does.
  words.push_back((platform::is_windows ? "-include=" : "-Xcompiler=-include,") +
                  folder.add_header(text));
}

std::string plain_option(const PathFlag& flag, NvccFolder& folder) {
  const auto& [option, path] = flag;
  if (option == "-ccbin") return "-ccbin=" + folder.plain_program(path);
  const bool is_header = option == "-include" || option == "-imacros";
  const std::string name = is_header ? folder.plain_header(path) : folder.plain_folder(path);
  if (option == "-I" || option == "-isystem" || option == "-include") return option + "=" + name;
  require_plain(name, fmt::format("the path \"{}\"", name));
  return fmt::format("-Xcompiler={},{}", option, name);
}

std::vector<std::string> plain_options(const TranslationUnit& unit, NvccFolder& folder) {
  CompilerFlags flags = with_nvcc_environment(unit.flags, {});
  if (!platform::is_windows)
    flags.paths.insert(flags.paths.begin(), {"-iquote", unit.include_dirs.at(0)});
  for (const fs::path& include_dir : unit.include_dirs) flags.paths.push_back({"-I", include_dir});

  std::vector<std::string> words = flags.others;
  for (const std::string& word : words) require_plain(word, fmt::format("the option \"{}\"", word));
  for (const auto& [name, value] : nvcc_tool_variables()) {
    for (const std::string& word : split(value, ' ')) require_plain(word, "the variable " + name);
  }
  add_macros(flags.macros, folder, words);
  for (const PathFlag& flag : flags.paths) words.push_back(plain_option(flag, folder));
  return words;
}

/// Returns the path for the copy of the text that nvcc compiles. The compiler looks for "../../a.h"
/// from that copy's folder first, so the copy lies as deep as the source does. Such a name then
/// cannot reach a stranger's file in /tmp.
fs::path source_copy(const TranslationUnit& unit, const NvccFolder& folder) {
  fs::path place = folder.path() / "source";
  const fs::path real = fs::weakly_canonical(unit.include_dirs.at(0)).relative_path();
  for (auto depth = std::distance(real.begin(), real.end()); depth > 0; --depth) place /= "_";
  return place / "kerndock_module.cu";
}

/// Undoes the escapes with which the preprocessor writes a file's name.
std::string unescaped_name(std::string_view text) {
  std::string name;
  for (size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '\\' || index + 1 == text.size()) {
      name += text[index];
      continue;
    }
    const std::string_view digits = text.substr(++index, 3);
    unsigned code = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), code, 8).ec == std::errc()) {
      name += static_cast<char>(code);
      index += digits.size() - 1;
    } else {
      name += text[index] == 'n' ? '\n' : text[index];
    }
  }
  return name;
}

/// Lists the headers that the line markers of a preprocessed text enter. nvcc's -MD would list the
/// same, but it runs the preprocessor once more.
std::vector<fs::path> entered_headers(std::string_view text, const NvccFolder& folder) {
  const std::string_view marker = platform::is_windows ? "\n#line 1 \"" : "\n# 1 \"";
  std::vector<fs::path> headers;
  std::set<std::string_view> seen;
  for (size_t start = text.find(marker); start != text.npos; start = text.find(marker)) {
    text.remove_prefix(start + marker.size());
    const std::string_view line = text.substr(0, text.find('\n'));
    const size_t end = line.rfind('"');
    if (end == line.npos || line.starts_with('<')) continue;
    const std::string name = folder.with_real_names(unescaped_name(line.substr(0, end)));
    // GCC tells a header from a #line directive with the flag 1, and Visual C++ does not.
    const bool is_header = platform::is_windows ? platform::stamp_of(name).has_value()
                                                : line.substr(end).starts_with("\" 1");
    if (is_header && !name.starts_with(folder.path().string()) &&
        seen.insert(line.substr(0, end)).second) {
      headers.push_back(fs::absolute(name));
    }
  }
  return headers;
}

std::vector<int> capabilities_of(const fs::path& nvcc) {
  std::vector<int> known;
  for (const std::string& line :
       split(platform::run_program({nvcc, {"--list-gpu-code"}}).output, '\n')) {
    if (line.starts_with("sm_"))
      std::from_chars(&line[3], &line[line.size()], known.emplace_back());
  }
  return known;
}

}  // namespace

Compiled compile_with_nvcc(const Toolkit& toolkit, const TranslationUnit& given,
                           const fs::path& scratch) {
  const TranslationUnit unit = given.target.machine_code
                                   ? within_capabilities(given, capabilities_of(*toolkit.nvcc))
                                   : given;
  NvccFolder folder(scratch);
  const fs::path source = source_copy(unit, folder);
  platform::write_file(source, unit.text);
  const auto product = [&](const char* extension) {
    return folder.path() / source.filename().replace_extension(extension);
  };

  platform::Command command{folder.plain_program(fs::absolute(*toolkit.nvcc)),
                            plain_options(unit, folder), without_nvcc_environment()};
  command.environment[platform::temporary_folder_variable] = folder.path().string();
  const bool machine_code = unit.target.machine_code;
  command.arguments.insert(
      command.arguments.end(),
      {machine_code ? "-cubin" : "-ptx", "-o", product(machine_code ? ".cubin" : ".ptx").string(),
       "--keep", "--keep-dir", folder.path().string(), "--expt-relaxed-constexpr",
       "--extended-lambda", source.string()});

  const platform::ProgramResult result = platform::run_program(command);
  Compiled compiled{"nvcc", folder.with_real_names(result.output)};
  if (!result.succeeded) return compiled;
  compiled.ptx = folder.with_real_names(platform::read_file(product(".ptx")), true);
  if (machine_code) compiled.cubin = platform::read_file(product(".cubin"));
  if (platform::stamp_of(product(".cpp1.ii")))
    compiled.headers = entered_headers(platform::read_file(product(".cpp1.ii")), folder);
  return compiled;
}

}  // namespace kerndock::loader
