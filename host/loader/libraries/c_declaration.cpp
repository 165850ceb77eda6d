#include "loader/libraries/c_declaration.hpp"

#include <algorithm>
#include <span>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compile/directives.hpp"

namespace kerndock::loader {
namespace {

using Tokens = std::vector<std::string_view>;
using TokenSpan = std::span<const std::string_view>;

/// The names of plain numbers that are no dtype's alias.
constexpr std::pair<std::string_view, DType> named_types[] = {
    {"_Bool", DType::boolean},     {"ssize_t", DType::int64},    {"ptrdiff_t", DType::int64},
    {"intptr_t", DType::int64},    {"uintptr_t", DType::uint64}, {"enum", DType::int32},
    {"cudaError_t", DType::int32}, {"cudaError", DType::int32},  {"CUresult", DType::int32},
    {"BYTE", DType::uint8},        {"UINT", DType::uint32},      {"DWORD", DType::uint32},
};

/// Words that rule out a plain number, though the type holds or resembles the name of one, as in
/// `unsigned __int128`. Windows gives BOOL, LONG and ULONG other sizes than their namesakes in C.
constexpr std::string_view words_of_other_types[] = {
    "struct",  "union",    "<",    "_Complex", "__complex__",
    "complex", "__int128", "BOOL", "LONG",     "ULONG",
};

/// Returns the length of the comment, quoted text or [[attribute]] that starts `text`, or 0.
size_t length_to_skip(std::string_view text) {
  constexpr std::string_view delimiters[][2] = {
      {"/*", "*/"}, {"//", "\n"}, {"\"", "\""}, {"[[", "]]"}};
  for (const auto& [opening, closing] : delimiters) {
    if (!text.starts_with(opening)) continue;
    const size_t end = text.find(closing, opening.size());
    return end != text.npos ? end + closing.size() : text.size();
  }
  return 0;
}

/// Splits a declaration into words and single signs.
Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  for (text = trim_space(text); !text.empty(); text = trim_space(text)) {
    size_t length = length_to_skip(text);
    if (length == 0) {
      length = std::max<size_t>(leading_name(text).size(), 1);
      tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

/// Returns the index of the parenthesis that closes the one at `opening`.
size_t closing_parenthesis(const Tokens& tokens, size_t opening) {
  int depth = 0;
  for (size_t index = opening; index < tokens.size(); ++index) {
    if (tokens[index] == "(") ++depth;
    if (tokens[index] == ")" && --depth == 0) return index;
  }
  throw input_error("a \")\" is missing");
}

Tokens without_attributes(const Tokens& tokens) {
  Tokens kept;
  for (size_t index = 0; index < tokens.size(); ++index) {
    if (tokens[index] == "__declspec" || tokens[index] == "__attribute__") {
      index = closing_parenthesis(tokens, index + 1);
    } else {
      kept.push_back(tokens[index]);
    }
  }
  return kept;
}

/// Returns the text from the first token to the last, all of which are parts of one declaration.
std::string spelling_of(TokenSpan tokens) {
  if (tokens.empty()) return {};
  return {&tokens.front().front(), &tokens.back().back() + 1};
}

bool has(TokenSpan tokens, std::string_view wanted) {
  return std::ranges::count(tokens, wanted) > 0;
}

bool has_any(TokenSpan tokens, TokenSpan wanted) {
  return std::ranges::find_first_of(tokens, wanted) != tokens.end();
}

/// Returns the dtype of the C type that these words spell, if it has one.
std::optional<DType> dtype_named_by(TokenSpan words) {
  if (has_any(words, words_of_other_types)) return std::nullopt;
  if (has(words, "long") && has(words, "double")) return std::nullopt;
  size_t bytes = 0;
  if (has(words, "int") || has(words, "signed") || has(words, "unsigned")) bytes = sizeof(int);
  if (has(words, "char")) bytes = 1;
  if (has(words, "short")) bytes = sizeof(short);
  if (has(words, "long")) bytes = sizeof(long);
  if (std::ranges::count(words, "long") > 1 || has(words, "__int64")) bytes = sizeof(long long);
  if (bytes != 0) {
    return find_dtype(
        has(words, "unsigned") ? DTypeClass::unsigned_integer : DTypeClass::signed_integer, bytes);
  }
  for (const std::string_view word : words) {
    if (word == "void") break;
    const auto* known =
        std::ranges::find(named_types, word, &std::pair<std::string_view, DType>::first);
    if (known != std::end(named_types)) return known->second;
    if (const std::optional<DType> dtype = find_dtype(word)) return dtype;
  }
  return std::nullopt;
}

/// Whether a value of this type travels in one register, as a number of C's own does.
bool is_plain_number(std::optional<DType> dtype) {
  return dtype && (is_exact(*dtype) || dtype == DType::float32 || dtype == DType::float64);
}

/// Removes the name from the words of a parameter that has no star, since it may be called `half`.
TokenSpan without_name(TokenSpan words) {
  constexpr std::string_view keywords[] = {"bool",     "char",        "const",   "double",
                                           "float",    "int",         "long",    "short",
                                           "_Complex", "__complex__", "__int128"};
  const bool has_name = words.size() > 1 && !has(keywords, words.back()) &&
                        !words.back().ends_with("_t") && words[words.size() - 2] != "const";
  return has_name ? words.first(words.size() - 1) : words;
}

/// Reads one parameter, with or without its name.
CppType parse_parameter(TokenSpan tokens) {
  tokens = {tokens.begin(), std::ranges::find(tokens, "=")};
  if (tokens.empty()) throw input_error("a parameter is empty");
  CppType type{spelling_of(tokens)};
  // An array of arrays is one block, whatever its extents are, and they may hold a product's star.
  const bool is_array = has(tokens, "[");
  tokens = {tokens.begin(), std::ranges::find(tokens, "[")};
  if (has(tokens, "(") || has(tokens, ".")) {
    throw input_error("a job cannot pass \"{}\"; it passes numbers and buffers", type.text);
  }
  const auto is_indirection = [](std::string_view token) { return token == "*" || token == "&"; };
  const TokenSpan base(tokens.begin(), std::ranges::find_if(tokens, is_indirection));
  const auto indirections = std::ranges::count_if(tokens, is_indirection);
  const auto levels = indirections + (is_array ? 1 : 0) + (has(base, "cudaStream_t") ? 1 : 0);
  type.is_pointer = levels > 0;
  type.points_to_const = levels == 1 && has(base, "const");
  type.scalar = dtype_named_by(indirections > 0 ? base : without_name(base));
  if (levels > 1) type.scalar = DType::uint64;  // It points to addresses.
  const bool is_plain_char = has(base, "char") && !has(base, "signed") && !has(base, "unsigned");
  if (is_plain_char && levels == 1) type.scalar.reset();  // It may point to the bytes of anything.
  if (!type.is_pointer && !is_plain_number(type.scalar)) {
    throw input_error(
        "the type of \"{}\" is no plain number and no pointer; if it is a typedef, write what it "
        "stands for. A struct cannot be passed by value",
        type.text);
  }
  return type;
}

std::optional<DType> parse_result(TokenSpan tokens) {
  const std::optional<DType> dtype = dtype_named_by(tokens);
  const bool is_plain = is_plain_number(dtype) || has(tokens, "void");
  if (is_plain && !has(tokens, "*") && !has(tokens, "&")) return dtype;
  if (tokens.empty()) throw input_error("the type of the result is missing before the name");
  throw input_error(
      "the result \"{}\" is no plain number; if it is a typedef, write what it stands for, and to "
      "ignore a pointer, write void",
      spelling_of(tokens));
}

}  // namespace

CFunction parse_c_declaration(std::string_view text) {
  if (text.size() > max_declaration_bytes) {
    throw input_error("a declaration may have {} bytes", max_declaration_bytes);
  }
  const Tokens tokens = without_attributes(tokens_of(text));
  const size_t opening = std::ranges::find(tokens, "(") - tokens.begin();
  if (opening == 0 || opening == tokens.size() || leading_name(tokens[opening - 1]).empty()) {
    throw input_error("expected a C declaration, such as \"int scale(float* a, int n)\"");
  }
  const size_t closing = closing_parenthesis(tokens, opening);
  const TokenSpan all(tokens);
  if (has(all.subspan(closing), "(")) {
    throw input_error("expected one declaration, with no macro that takes arguments");
  }

  CFunction function{.result = parse_result(all.first(opening - 1))};
  function.signature.info.name = tokens[opening - 1];
  const TokenSpan list = all.subspan(opening + 1, closing - opening - 1);
  if (list.empty() || (list.size() == 1 && list[0] == "void")) return function;
  for (auto start = list.begin();;) {
    const auto end = std::find(start, list.end(), ",");
    const CppType& type = function.signature.types.emplace_back(parse_parameter({start, end}));
    const size_t bytes = type.is_pointer ? sizeof(void*) : size_of(*type.scalar);
    function.signature.info.parameters.push_back({bytes, bytes});
    if (function.signature.types.size() > max_function_parameters) {
      throw input_error("a function may have {} parameters", max_function_parameters);
    }
    if (end == list.end()) return function;
    start = end + 1;
  }
}

}  // namespace kerndock::loader
