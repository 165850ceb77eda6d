#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kerndock::pages {

/// A piece of markup. Text gets into it only through html(), which escapes it.
class Html {
 public:
  Html() = default;

  const std::string& markup() const { return markup_; }
  bool empty() const { return markup_.empty(); }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }

  template <size_t Size, class... Args>
  friend Html html(const char (&pattern)[Size], const Args&... args);

 private:
  static std::string safe(std::string_view text);
  static std::string safe(const Html& part) { return part.markup_; }
  template <class T>
    requires std::is_arithmetic_v<T>
  static T safe(T number) {
    return number;
  }

  std::string markup_;
};

/// Formats a pattern of markup as fmt::format does, and escapes the arguments that are text.
template <size_t Size, class... Args>
Html html(const char (&pattern)[Size], const Args&... args) {
  Html result;
  result.markup_ = fmt::format(fmt::runtime(pattern), Html::safe(args)...);
  return result;
}

struct TableColumn {
  std::string title;
  bool numeric = false;
};

Html table(const std::vector<TableColumn>& columns, const std::vector<std::vector<Html>>& rows);

/// Makes a box with one headline figure.
Html tile(std::string_view label, std::string_view value, std::string_view remark = {});

std::string whole_page(std::string_view title, const Html& body);

}  // namespace kerndock::pages
