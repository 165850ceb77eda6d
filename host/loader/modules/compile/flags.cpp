#include "loader/modules/compile/flags.hpp"

#include <algorithm>
#include <array>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compile/directives.hpp"
#include "platform/input_file.hpp"
#include "platform/system.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

/// How deeply options files may name each other. One that names itself would go on for ever.
constexpr int deepest_options_file = 16;

enum class FlagKind { define, undefine, folder, file, options_file, host, other_tool, dropped };

struct FlagSpelling {
  std::string_view brief;
  std::string_view full;
  FlagKind kind;
};

/// The options that take a value and need more than passing on.
constexpr std::array<FlagSpelling, 18> flag_spellings{{
    {"-D", "--define-macro", FlagKind::define},
    {"-U", "--undefine-macro", FlagKind::undefine},
    {"-I", "--include-path", FlagKind::folder},
    {"-isystem", "--system-include", FlagKind::folder},
    {"-iquote", "", FlagKind::folder},
    {"-idirafter", "", FlagKind::folder},
    {"-include", "--pre-include", FlagKind::file},
    {"-imacros", "", FlagKind::file},
    {"-ccbin", "--compiler-bindir", FlagKind::file},
    {"-optf", "--options-file", FlagKind::options_file},
    {"-Xcompiler", "--compiler-options", FlagKind::host},
    {"-Xptxas", "--ptxas-options", FlagKind::other_tool},
    {"-Xcudafe", "", FlagKind::other_tool},
    {"-Xcicc", "", FlagKind::other_tool},
    // A module is never linked.
    {"-Xlinker", "--linker-options", FlagKind::dropped},
    {"-Xnvlink", "--nvlink-options", FlagKind::dropped},
    {"-L", "--library-path", FlagKind::dropped},
    {"-Xarchive", "--archive-options", FlagKind::dropped},
}};

/// The value that follows the option within `word`, which is empty if the next word holds it.
/// Gives nothing if `word` is another option.
std::optional<std::string_view> attached_value(std::string_view word,
                                               const FlagSpelling& spelling) {
  const bool is_full = !spelling.full.empty() && word.starts_with(spelling.full);
  if (!is_full && !word.starts_with(spelling.brief)) return std::nullopt;
  word.remove_prefix((is_full ? spelling.full : spelling.brief).size());
  if (word.starts_with('=') || word.starts_with(' ')) word.remove_prefix(1);
  return word;
}

/// nvcc takes "A=1,B=2" and "A,B" for two macros. Any other comma belongs to the value.
std::vector<std::string> macro_list(std::string_view text) {
  std::vector<std::string> macros;
  std::ptrdiff_t open_brackets = 0;
  for (const std::string& piece : split_words(text, Quotes::kept, ",")) {
    const bool follows_name = !macros.empty() && macros.back().find('=') == piece.npos;
    const size_t name_size = leading_name(piece).size();
    const std::string_view rest = std::string_view(piece).substr(name_size);
    const bool is_definition = name_size > 0 && rest.starts_with('=') && !rest.starts_with("==");
    if (macros.empty() || (open_brackets == 0 && (follows_name || is_definition))) {
      macros.push_back(piece);
    } else {
      macros.back() += "," + piece;
    }
    for (const char letter : piece) {
      if (letter == '(' || letter == '{') ++open_brackets;
      if (letter == ')' || letter == '}') --open_brackets;
    }
  }
  if (macros.size() <= 1) return {std::string(text)};
  return macros;
}

MacroFlag macro_flag(std::string text, FlagKind kind) {
  text = replace_each(text, "\\,", ",");
  if (text.find_first_of("\r\n") != text.npos || text.ends_with('\\')) {
    throw input_error("the option that defines \"{}\" must fit on one line", leading_name(text));
  }
  if (kind == FlagKind::undefine) return {text, std::nullopt};
  const size_t equals = text.find('=');
  return {text.substr(0, equals), equals == text.npos ? "1" : text.substr(equals + 1)};
}

/// nvcc takes a list with commas and quotes, but a name that exists as it stands is one path.
std::vector<std::string> path_list(const std::string& text) {
  if (platform::stamp_of(text)) return {text};
  return split_words(text, Quotes::removed, ",");
}

class FlagReader {
 public:
  FlagReader(CompilerFlags& flags, const Observer& observer) : flags_(flags), observer_(observer) {}

  void read(const std::vector<std::string>& words, bool for_host) {
    for (size_t index = 0; index < words.size(); ++index) {
      const std::string& word = words[index];
      const auto spelling = std::ranges::find_if(flag_spellings, [&](const FlagSpelling& known) {
        return attached_value(word, known).has_value();
      });
      if (spelling != flag_spellings.end()) {
        std::string value(*attached_value(word, *spelling));
        if (value.empty() && index + 1 < words.size()) value = words[++index];
        if (!value.empty()) take(*spelling, value);
      } else if (for_host && word.starts_with('@')) {
        read_options_file(word.substr(1), true);
      } else {
        flags_.others.push_back(for_host ? "-Xcompiler=" + word : word);
      }
    }
  }

 private:
  void take(const FlagSpelling& spelling, const std::string& value) {
    const std::string option(spelling.brief);
    const auto words = [&] { return split_words(value, Quotes::removed, " \t\r\n,"); };
    switch (spelling.kind) {
      case FlagKind::define:
      case FlagKind::undefine:
        for (const std::string& macro : macro_list(value))
          flags_.macros.push_back(macro_flag(macro, spelling.kind));
        break;
      case FlagKind::folder:
      case FlagKind::file:
        for (const std::string& path : path_list(value)) {
          if (spelling.kind == FlagKind::file) observer_.depends_on(path);
          const bool is_settled = spelling.kind == FlagKind::folder || platform::stamp_of(path);
          flags_.paths.push_back({option, is_settled ? fs::absolute(path) : fs::path(path)});
        }
        break;
      case FlagKind::options_file:
        for (const std::string& file : path_list(value)) read_options_file(file, false);
        break;
      case FlagKind::host:
        read_host_words(words());
        break;
      case FlagKind::other_tool:
        for (const std::string& word : words()) flags_.others.push_back(option + "=" + word);
        break;
      case FlagKind::dropped:
        break;
    }
  }

  /// In "-Xcompiler -include -Xcompiler a.h", an option waits for the next -Xcompiler's word.
  void read_host_words(std::vector<std::string> words) {
    if (waiting_) words.insert(words.begin(), *waiting_);
    waiting_.reset();
    if (!words.empty() &&
        std::ranges::count(flag_spellings, words.back(), &FlagSpelling::brief) > 0) {
      waiting_ = words.back();
      words.pop_back();
    }
    read(words, true);
  }

  void read_options_file(const std::string& file, bool for_host) {
    observer_.depends_on(file);
    if (depth_ == deepest_options_file) throw input_error("the options file {} names itself", file);
    const std::string text = at("an options file", [&] { return platform::read_file(file); });
    ++depth_;
    read(split_words(text, Quotes::removed), for_host);
    --depth_;
  }

  CompilerFlags& flags_;
  const Observer& observer_;
  std::optional<std::string> waiting_;
  int depth_ = 0;
};

/// Returns the values of those of the environment variables that are set.
std::map<std::string, std::string> environment_values(std::initializer_list<const char*> names) {
  std::map<std::string, std::string> values;
  for (const char* name : names) {
    if (const auto value = platform::environment(name)) values[name] = *value;
  }
  return values;
}

}  // namespace

std::string MacroFlag::directive() const {
  return value ? fmt::format("#define {} {}\n", name, *value) : fmt::format("#undef {}\n", name);
}

void CompilerFlags::add(const std::vector<std::string>& words, const Observer& observer) {
  FlagReader(*this, observer).read(words, false);
}

void CompilerFlags::add_for_host(const std::vector<std::string>& words, const Observer& observer) {
  FlagReader(*this, observer).read(words, true);
}

void CompilerFlags::append(const CompilerFlags& more) {
  macros.insert(macros.end(), more.macros.begin(), more.macros.end());
  paths.insert(paths.end(), more.paths.begin(), more.paths.end());
  others.insert(others.end(), more.others.begin(), more.others.end());
}

std::vector<fs::path> CompilerFlags::paths_of(
    std::initializer_list<std::string_view> options) const {
  std::vector<fs::path> found;
  for (const auto& [option, path] : paths) {
    if (std::ranges::count(options, option) > 0) found.push_back(path);
  }
  return found;
}

std::vector<std::string> CompilerFlags::without_paths() const {
  std::vector<std::string> texts = others;
  for (const MacroFlag& macro : macros) texts.push_back(macro.directive());
  return texts;
}

std::vector<std::string> split_words(std::string_view text, Quotes quotes,
                                     std::string_view separators) {
  std::vector<std::string> words(1);
  bool is_quoted = false;
  for (size_t index = 0; index < text.size(); ++index) {
    const char letter = text[index];
    // On Windows, a backslash before anything but a quote separates folders.
    const bool escapes = letter == '\\' && index + 1 < text.size() &&
                         (!platform::is_windows || text[index + 1] == '"');
    if (escapes) {
      if (quotes == Quotes::kept) words.back() += letter;
      words.back() += text[++index];
    } else if (letter == '"') {
      is_quoted = !is_quoted;
      if (quotes == Quotes::kept) words.back() += letter;
    } else if (!is_quoted && separators.find(letter) != separators.npos) {
      words.emplace_back();
    } else {
      words.back() += letter;
    }
  }
  std::erase(words, "");
  return words;
}

CompilerFlags with_nvcc_environment(const CompilerFlags& flags, const Observer& observer) {
  CompilerFlags all;
  const auto add_variable = [&](const char* name) {
    const std::string text = platform::environment(name).value_or("");
    at(name, [&] { all.add(split_words(text, Quotes::kept), observer); });
  };
  add_variable("NVCC_PREPEND_FLAGS");
  all.append(flags);
  add_variable("NVCC_APPEND_FLAGS");
  for (const auto& variable : environment_values({"INCLUDES", "SYSTEM_INCLUDES"})) {
    at(variable.first,
       [&] { all.add_for_host(split_words(variable.second, Quotes::removed), observer); });
  }
  const auto host_compiler = platform::environment("NVCC_CCBIN");
  if (host_compiler && all.paths_of({"-ccbin"}).empty())
    all.add({"-ccbin", *host_compiler}, observer);
  return all;
}

std::map<std::string, std::string> without_nvcc_environment() {
  auto variables = environment_values(
      {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "INCLUDES", "SYSTEM_INCLUDES"});
  for (auto& [name, value] : variables) value.clear();
  return variables;
}

std::map<std::string, std::string> nvcc_tool_variables() {
  return environment_values({"CUDAFE_FLAGS", "NVVM_FLAGS", "PTXAS_FLAGS", "OCG_FLAGS",
                             "LLVMC_FLAGS", "LLVMDIS_FLAGS", "NVASM_FLAGS", "NVDISASM_FLAGS",
                             "NVLINK_FLAGS", "NV_NVVM_VERSION", "compiler-bindir"});
}

std::map<std::string, std::string> host_compiler_variables() {
  return environment_values({"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH",
                             "SOURCE_DATE_EPOCH", "INCLUDE", "CL", "_CL_"});
}

std::vector<fs::path> host_compiler_folders() {
  std::vector<fs::path> folders;
  const auto variables = platform::is_windows ? environment_values({"INCLUDE"})
                                              : environment_values({"CPATH", "CPLUS_INCLUDE_PATH"});
  for (const auto& [name, list] : variables) {
    for (const std::string& folder : split(list, platform::path_separator))
      folders.push_back(fs::absolute(folder.empty() ? "." : folder));
  }
  return folders;
}

std::vector<fs::path> host_compiler_files(const CompilerFlags& flags) {
  const std::vector<fs::path> given = flags.paths_of({"-ccbin"});
  const fs::path usual = platform::is_windows ? "cl" : "gcc";
  const fs::path chosen = given.empty() ? usual : given.back();
  if (chosen.is_absolute()) return {chosen, chosen / (platform::is_windows ? "cl.exe" : "gcc")};
  return {platform::find_program(chosen.string()).value_or(chosen)};
}

}  // namespace kerndock::loader
