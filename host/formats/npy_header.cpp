#include "formats/npy_header.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "core/error.hpp"

namespace kerndock::formats {
namespace {

/// Reads the few Python literals that a header holds.
class Reader {
 public:
  explicit Reader(std::string_view text) : rest_(text) {}

  bool accept(std::string_view word) {
    skip_spaces();
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  void require(std::string_view word) {
    if (!accept(word)) throw damaged(fmt::format("\"{}\"", word));
  }

  /// Reads items with commas between them, and perhaps after the last, and then `closing`.
  void list(std::string_view closing, auto item) {
    while (!accept(closing)) {
      item();
      if (!accept(",")) return require(closing);
    }
  }

  std::string string() {
    const char quote = accept("'") ? '\'' : '"';
    if (quote == '"' && !accept("\"")) throw damaged("a string");
    const std::string_view content = rest_.substr(0, rest_.find(quote));
    const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~'; };
    if (content.size() == rest_.size() || content.size() > longest_string ||
        !std::ranges::all_of(content, is_plain)) {
      throw damaged("a short string of plain letters");
    }
    rest_.remove_prefix(content.size() + 1);
    return std::string(content);
  }

  bool boolean() {
    if (accept("True")) return true;
    if (accept("False")) return false;
    throw damaged("True or False");
  }

  int64_t extent() {
    skip_spaces();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), value);
    if (error != std::errc{}) throw damaged("an extent below 2^63");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // as Python 2 wrote them
    return value;
  }

 private:
  static constexpr size_t longest_string = 64;

  static Error damaged(std::string_view expected) {
    return input_error("the .npy header is damaged: expected {}", expected);
  }

  void skip_spaces() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  std::string_view rest_;
};

void read_value(Reader& reader, const std::string& key, NpyHeader& header) {
  if (key == "descr") {
    if (reader.accept("[")) {
      throw input_error("it holds a structured array; save each field as an array of its own");
    }
    header.descr = reader.string();
  } else if (key == "fortran_order") {
    header.fortran_order = reader.boolean();
  } else if (key == "shape") {
    reader.require("(");
    reader.list(")", [&] { header.shape.push_back(reader.extent()); });
  } else {
    throw input_error("the .npy header is damaged: it has the unknown key '{}'", key);
  }
}

}  // namespace

NpyHeader parse_npy_header(std::string_view text) {
  Reader reader(text);
  NpyHeader header;
  std::set<std::string> missing{"descr", "fortran_order", "shape"};
  reader.require("{");
  reader.list("}", [&] {
    const std::string key = reader.string();
    reader.require(":");
    read_value(reader, key, header);
    if (missing.erase(key) == 0)
      throw input_error("the .npy header is damaged: it repeats '{}'", key);
  });
  if (!missing.empty())
    throw input_error("the .npy header is damaged: it lacks '{}'", *missing.begin());
  return header;
}

std::string to_string(const NpyHeader& header) {
  return fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}{}), }}", header.descr,
                     header.fortran_order ? "True" : "False", fmt::join(header.shape, ", "),
                     header.shape.size() == 1 ? "," : "");
}

}  // namespace kerndock::formats
