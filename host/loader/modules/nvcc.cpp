#include <algorithm>
#include <charconv>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compiler.hpp"
#include "loader/modules/nvcc_environment.hpp"
#include "loader/modules/nvcc_folder.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

bool is_architecture(const std::string& option) {
  return option.starts_with("-arch=") || option.starts_with("--gpu-architecture=");
}

/// Makes one word of "-arch" and its value.
std::vector<std::string> given_options(const std::vector<std::string>& words) {
  std::vector<std::string> options;
  for (const std::string& option : words) {
    if (option.starts_with("-gencode") || option.starts_with("--generate-code")) {
      throw input_error("leave {} out of \"options\": a module is compiled for the job's device",
                        option);
    }
    if (!options.empty() && (options.back() == "-arch" || options.back() == "--gpu-architecture")) {
      options.back() += "=" + option;
    } else {
      options.push_back(option);
    }
  }
  return options;
}

void require_plain(const std::string& word, const std::string& what) {
  if (is_plain_word(word)) return;
  throw input_error(
      "nvcc would hand {} to a shell, which could run a part of it; only a macro or a path may "
      "hold "
      "such characters, and each word is an option of its own",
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

std::vector<std::string> plain_options(const Unit& unit, NvccFolder& folder) {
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

/// The compiler looks for "../../a.h" from the folder of the text's copy first. That copy lies as
/// deep as the source does, so that such a name cannot reach a stranger's file in /tmp.
fs::path source_copy(const Unit& unit, const NvccFolder& folder) {
  fs::path place = folder.path() / "source";
  const fs::path real = fs::weakly_canonical(unit.include_dirs.at(0)).relative_path();
  for (auto depth = std::distance(real.begin(), real.end()); depth > 0; --depth) place /= "_";
  return place / "kerndock_module.cu";
}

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

/// The headers that the line markers of a preprocessed text enter. nvcc's -MD would list the same,
/// but it runs the preprocessor once more.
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

Unit within_capabilities(Unit unit, std::vector<int> known) {
  const int wanted = unit.target.capability;
  const auto option = std::ranges::find(unit.flags.others, fmt::format("-arch=sm_{}", wanted));
  std::erase_if(known, [&](int capability) { return capability > wanted; });
  if (option == unit.flags.others.end() || known.empty()) return unit;
  const int newest = std::ranges::max(known);
  if (newest == wanted) return unit;
  *option = fmt::format("-arch=compute_{}", newest);
  unit.target.machine_code = false;
  return unit;
}

void add_default_flags(CompilerFlags& flags, Target target) {
  std::vector<std::string>& options = flags.others;
  options = given_options(options);
  if (!target.machine_code) std::erase_if(options, is_architecture);
  const auto has = [&](std::string_view short_form, std::string_view long_form) {
    return std::ranges::any_of(options, [&](const std::string& option) {
      return option.starts_with(short_form) || option.starts_with(long_form);
    });
  };
  if (std::ranges::none_of(options, is_architecture)) {
    options.push_back(
        fmt::format("-arch={}_{}", target.machine_code ? "sm" : "compute", target.capability));
  }
  if (!has("-std", "--std")) options.emplace_back("-std=c++20");
  if (!has("-G", "--device-debug") && !has("-lineinfo", "--generate-line-info"))
    options.emplace_back("-lineinfo");
}

Compiled compile_with_nvcc(const Toolkit& toolkit, const Unit& given, const fs::path& scratch) {
  const Unit unit = given.target.machine_code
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
