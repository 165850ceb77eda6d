#include "ptx/syntax/variable.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string>

#include "core/text.hpp"
#include "ptx/syntax/constant.hpp"

namespace kerndock::ptx {
namespace {

constexpr size_t max_bytes = size_t{1} << 40;
constexpr size_t max_rank = 16;

size_t parse_alignment(Lexer& lexer) {
  const size_t alignment = parse_count(lexer, 1 << 16);
  if (!std::has_single_bit(alignment)) throw lexer.error("an alignment must be a power of two");
  return alignment;
}

/// Passes a list of attributes in parentheses, and returns whether .managed is among them.
bool takes_managed(Lexer& lexer) {
  bool is_managed = false;
  lexer.expect("(");
  for (int depth = 1; depth > 0; lexer.next()) {
    depth += int{lexer.at("(")} - int{lexer.at(")")};
    is_managed |= lexer.at(".managed");
  }
  return is_managed;
}

/// Parses the part of a declaration that comes before the names.
Variable parse_prefix(Lexer& lexer) {
  Variable variable;
  const auto space = peek_space(lexer);
  if (!space) throw lexer.unexpected("a state space such as .param");
  variable.space = *space;
  lexer.next();
  std::optional<Type> type;
  while (lexer.at(TokenKind::directive)) {
    if (lexer.accept(".align")) {
      variable.alignment = parse_alignment(lexer);
    } else if (lexer.accept(".ptr")) {  // what follows describes the memory pointed to
      if (peek_space(lexer)) lexer.next();
      if (lexer.accept(".align")) parse_alignment(lexer);
    } else if (lexer.accept(".attribute")) {
      variable.is_managed = takes_managed(lexer);
    } else if (lexer.at(".v2") || lexer.at(".v4")) {
      variable.width = lexer.next().text[2] - '0';
    } else if (lexer.accept(".texref") || lexer.accept(".surfref") || lexer.accept(".samplerref")) {
      type = Type::b64;
    } else {
      type = find_type(lexer.peek().text.substr(1));
      if (!type) break;
      lexer.next();
    }
  }
  if (!type) throw lexer.unexpected("a type");
  variable.type = *type;
  variable.alignment = std::max<size_t>(variable.alignment, size_of(*type) * variable.width);
  return variable;
}

/// Passes an initializer and counts the values in its outermost braces.
size_t skip_initializer(Lexer& lexer) {
  size_t count = 1;
  for (int depth = 0; depth > 0 || !(lexer.at(",") || lexer.at(";")); lexer.next()) {
    depth += int{lexer.at("{")} - int{lexer.at("}")};
    if (depth == 1 && lexer.at(",")) ++count;
  }
  return count;
}

Variable parse_name(Lexer& lexer, Variable variable) {
  variable.name = lexer.word();
  if (lexer.accept("<")) {
    variable.range = parse_count(lexer, UINT32_MAX);
    lexer.expect(">");
  }
  while (variable.extents.size() < max_rank && lexer.accept("[")) {
    variable.extents.push_back(lexer.at("]") ? 0 : parse_constant(lexer).bits);
    lexer.expect("]");
  }
  if (lexer.accept("=")) {
    variable.initializer = lexer.offset();
    if (!variable.extents.empty() && variable.extents[0] == 0) {
      variable.extents[0] = skip_initializer(lexer);
    } else if (lexer.at("{")) {
      lexer.skip_braces();
    } else {
      skip_initializer(lexer);
    }
  }
  variable.bytes = size_of(variable.type) * variable.width;
  for (const size_t extent : variable.extents) {
    if (extent != 0 && variable.bytes > max_bytes / extent) {
      throw lexer.error(fmt::format("the array {} is too large", variable.name));
    }
    variable.bytes *= extent;
  }
  return variable;
}

/// With -rdc, nvcc calls a static variable `__nv_static_LENGTH_FILE_NAME`, where FILE has LENGTH
/// characters.
std::string_view without_static_prefix(std::string_view symbol) {
  constexpr std::string_view prefix = "__nv_static_";
  if (!symbol.starts_with(prefix)) return symbol;
  uint16_t length = 0;
  const char* const digits_end =
      std::from_chars(symbol.data() + prefix.size(), symbol.data() + symbol.size(), length).ptr;
  const size_t start = static_cast<size_t>(digits_end - symbol.data()) + length + 2;
  return start < symbol.size() ? symbol.substr(start) : symbol;
}

std::string_view without_template_arguments(std::string_view name) {
  int depth = 0;
  while (name.ends_with('>') || (depth > 0 && !name.empty())) {
    if (name.back() == '>') ++depth;
    if (name.back() == '<') --depth;
    name.remove_suffix(1);
  }
  return name;
}

}  // namespace

std::optional<Space> peek_space(const Lexer& lexer) {
  return lexer.at(TokenKind::directive) ? find_space(lexer.peek().text.substr(1)) : std::nullopt;
}

Variable parse_variable(Lexer& lexer) { return parse_name(lexer, parse_prefix(lexer)); }

std::vector<Variable> parse_variables(Lexer& lexer, Linkage linkage) {
  Variable prefix = parse_prefix(lexer);
  prefix.linkage = linkage;
  std::vector<Variable> variables;
  do {
    variables.push_back(parse_name(lexer, prefix));
  } while (lexer.accept(","));
  lexer.expect(";");
  return variables;
}

std::string source_name(std::string_view mangled) {
  const std::string qualified = demangle(std::string(without_static_prefix(mangled)));
  const std::string_view name = without_template_arguments(qualified);
  const size_t scope_end = name.rfind("::");
  return std::string(scope_end == name.npos ? name : name.substr(scope_end + 2));
}

}  // namespace kerndock::ptx
