#include "loader/modules/compile/directives.hpp"

#include <algorithm>

#include "core/text.hpp"

namespace kerndock::loader {
namespace {

constexpr std::string_view blanks = " \t\f\v";

/// Joins continued lines, ends every line with a line feed, and spells the digraph "%:" as "#".
std::string logical_lines(std::string_view source) {
  std::string text(source.size(), '\0');
  char* const start = text.data();
  char* out = start;
  const char* const end = source.data() + source.size();
  for (const char* in = source.data(); in != end; ++in) {
    if (*in == '\r' && in + 1 != end && in[1] == '\n') continue;
    if (*in == ':' && out != start && out[-1] == '%') {
      out[-1] = '#';
    } else if (*in != '\n' && *in != '\r') {
      *out++ = *in;
    } else {
      char* last = out;
      while (last != start && (last[-1] == ' ' || last[-1] == '\t')) --last;
      if (last != start && last[-1] == '\\') {
        out = last - 1;
      } else {
        *out++ = '\n';
      }
    }
  }
  text.resize(static_cast<size_t>(out - start));
  return text;
}

/// Whether a "#" after `before` could be the first token of its line.
bool may_start_directive(std::string_view before) {
  before = before.substr(0, before.find_last_not_of(blanks) + 1);
  return before.empty() || before.ends_with('\n') || before.ends_with("*/");
}

std::string_view after_comment(std::string_view text) {
  const size_t end = text.find("*/", 2);
  return end == text.npos ? std::string_view() : text.substr(end + 2);
}

std::string_view after_blanks(std::string_view text) {
  for (;;) {
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    if (!text.starts_with("/*")) return text;
    text = after_comment(text);
  }
}

/// The rest of a directive, which a comment may carry over several lines.
std::string directive_text(std::string_view text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.find('/') == line.npos) return std::string(line);
  std::string kept;
  bool in_string = false;
  while (!text.empty() && text[0] != '\n' && (in_string || !text.starts_with("//"))) {
    if (!in_string && text.starts_with("/*")) {
      text = after_comment(text);
      kept += ' ';
      continue;
    }
    if (text[0] == '"' && !kept.ends_with('\\')) in_string = !in_string;
    kept += text[0];
    text.remove_prefix(1);
  }
  return kept;
}

void add_include(std::string_view operand, Directives& directives) {
  const bool is_quoted = operand.starts_with('"');
  if (!is_quoted && !operand.starts_with('<')) {
    directives.computed_includes.push_back(directive_text(operand));
    return;
  }
  operand.remove_prefix(1);
  const size_t end = operand.find_first_of(is_quoted ? "\"\n" : ">\n");
  directives.includes.push_back({std::string(operand.substr(0, end)), is_quoted});
}

}  // namespace

std::string_view leading_name(std::string_view text) {
  const auto end = std::ranges::find_if_not(text, [](char letter) {
    return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
           (letter >= '0' && letter <= '9') || letter == '_' || letter == '$' ||
           static_cast<unsigned char>(letter) >= 0x80;
  });
  return {text.begin(), end};
}

Directives read_directives(std::string_view source) {
  const std::string lines = logical_lines(without_byte_order_mark(source));
  const std::string_view text = lines;
  Directives directives;
  for (size_t hash = text.find('#'); hash != text.npos; hash = text.find('#', hash + 1)) {
    if (!may_start_directive(text.substr(0, hash))) continue;
    const std::string_view rest = after_blanks(text.substr(hash + 1));
    const std::string_view name = leading_name(rest);
    const std::string_view operand = after_blanks(rest.substr(name.size()));
    if (name == "include" || name == "include_next" || name == "import" || name == "embed") {
      add_include(operand, directives);
    } else if (name == "define") {
      directives.definitions.push_back(directive_text(operand));
    } else if (name == "if" || name == "elif") {
      directives.conditions.push_back(directive_text(operand));
    }
  }
  return directives;
}

}  // namespace kerndock::loader
