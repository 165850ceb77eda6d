#pragma once

#include <set>
#include <unordered_map>

#include "loader/modules/compile/directives.hpp"

namespace kerndock::loader {

/// Works out which headers a file may name through macros. No #if is evaluated, so a macro may have
/// any of the definitions that were seen for it, or none, and every combination is expanded. If one
/// branch defines IMPL as "fast.h" and another as "safe.h", then #include IMPL names both.
class HeaderMacros {
 public:
  /// Takes the directives of all the files, which must outlast this object.
  explicit HeaderMacros(const std::vector<const Directives*>& files);

  /// The names that one of those files may give to an #include through macros, or to
  /// __has_include.
  std::set<HeaderName> names_in(const Directives& file);

  /// False once a name has depended on one of the compiler's own macros, or has taken too long.
  bool is_complete() const { return is_complete_; }

 private:
  class Expansion;

  void add_names(std::string_view text, std::set<HeaderName>& names);
  void add_tested_names(std::string_view line, std::set<HeaderName>& names);

  /// By macro, the text that follows its name in each #define.
  std::unordered_map<std::string_view, std::vector<std::string_view>> definitions_;
  /// __has_include, and the macros that stand for it.
  std::set<std::string_view> include_testers_{"__has_include"};
  size_t tokens_left_ = 200'000;
  bool is_complete_ = true;
};

}  // namespace kerndock::loader
