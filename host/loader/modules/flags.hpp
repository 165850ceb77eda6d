#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/observer.hpp"

namespace kerndock::loader {

/// What a -D or a -U says.
struct MacroFlag {
  std::string name;                  // with its parameters, if it has any
  std::optional<std::string> value;  // nothing for -U

  /// The same as a line of C++.
  std::string directive() const;
};

/// An option that names a file or a folder, under its short spelling, such as "-isystem".
struct PathFlag {
  std::string option;
  /// Absolute, except for a file or a program that the compiler has to search for.
  std::filesystem::path path;
};

/// A compiler's options, sorted into those that decide which files it reads and all the others.
/// Options files are written out, and what -Xcompiler holds is sorted too.
struct CompilerFlags {
  std::vector<MacroFlag> macros;
  std::vector<PathFlag> paths;
  std::vector<std::string> others;

  /// Adds options in the spelling of nvcc or NVRTC. The observer hears of each options file.
  void add(const std::vector<std::string>& words, const Observer& observer);
  /// Adds options that are meant for the host compiler.
  void add_for_host(const std::vector<std::string>& words, const Observer& observer);
  void append(const CompilerFlags& more);

  std::vector<std::filesystem::path> paths_of(
      std::initializer_list<std::string_view> options) const;
  /// The macros and the other options as text, for a key. The paths are left out.
  std::vector<std::string> without_paths() const;
};

enum class Quotes { kept, removed };

/// Splits a text at the `separators` that stand outside double quotes and after no backslash.
std::vector<std::string> split_words(std::string_view text, Quotes quotes,
                                     std::string_view separators = " \t\r\n");

}  // namespace kerndock::loader
