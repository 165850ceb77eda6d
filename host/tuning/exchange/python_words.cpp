#include "tuning/exchange/python_words.hpp"

#include <algorithm>

#include "expr/expression.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t longest_python = 1'000'000;
constexpr std::string_view openers = "([{";
constexpr std::string_view closers = ")]}";

bool is_in_word(char letter) {
  return letter == '_' || letter == '.' || (letter >= '0' && letter <= '9') ||
         ((letter | 32) >= 'a' && (letter | 32) <= 'z') || (letter & 0x80) != 0;
}

size_t word_length(std::string_view rest) {
  if (!is_quoted(rest)) {
    return std::max<size_t>(std::ranges::find_if_not(rest, is_in_word) - rest.begin(), 1);
  }
  const size_t close = rest.find(rest[0], 1);
  if (close == rest.npos) throw input_error("a quote is not closed");
  if (rest.find('\\') < close) throw input_error("a backslash in quoted text cannot be translated");
  return close + 1;
}

int nesting(std::string_view word) {
  if (openers.find(word[0]) != openers.npos) return 1;
  return closers.find(word[0]) != closers.npos ? -1 : 0;
}

}  // namespace

std::vector<std::string_view> python_words(std::string_view text) {
  if (text.size() > longest_python) throw input_error("it may be {} bytes long", longest_python);
  std::vector<std::string_view> words;
  std::string awaited;
  size_t start = 0;
  while (true) {
    start = text.find_first_not_of(" \t\r\n", start);
    if (start == text.npos) break;
    const std::string_view word = text.substr(start, word_length(text.substr(start)));
    if (nesting(word) > 0) awaited += closers[openers.find(word[0])];
    if (nesting(word) < 0) {
      if (!awaited.ends_with(word)) throw input_error("\"{}\" closes no bracket", word);
      awaited.pop_back();
    }
    if (awaited.size() > expr::max_depth) {
      throw input_error("brackets may nest {} deep", expr::max_depth);
    }
    words.push_back(word);
    start += word.size();
  }
  if (!awaited.empty()) throw input_error("a \"{}\" is missing", awaited.back());
  return words;
}

bool is_quoted(std::string_view word) { return word.starts_with('\'') || word.starts_with('"'); }

std::string_view text_of(Words words) {
  if (words.empty()) return "";
  return {&words.front().front(), &words.back().back() + 1};
}

std::vector<Words> split_words(Words words, std::string_view separator) {
  std::vector<Words> parts;
  size_t start = 0;
  for (size_t k = 0; k < words.size(); k += leading_group(words.subspan(k)).size()) {
    if (words[k] != separator) continue;
    parts.push_back(words.subspan(start, k - start));
    start = k + 1;
  }
  parts.push_back(words.subspan(start));
  return parts;
}

Words leading_group(Words words) {
  int depth = 0;
  for (size_t k = 0; k < words.size(); ++k) {
    depth += nesting(words[k]);
    if (depth <= 0) return words.first(k + 1);
  }
  return words;
}

Error untranslatable(Words words, std::string_view advice) {
  return input_error("\"{:.60}\" cannot be translated; {}", text_of(words), advice);
}

Words inside(Words group) { return group.subspan(1, group.size() - 2); }

bool is_group(Words words, std::string_view opener) {
  return !words.empty() && words[0] == opener && leading_group(words).size() == words.size();
}

std::string_view without_module(std::string_view word) {
  for (const std::string_view module : {"math.", "np.", "numpy."}) {
    if (word.starts_with(module)) return word.substr(module.size());
  }
  return word;
}

void Rewriter::replace(Words words, std::string_view text) {
  if (end_ != nullptr && end_ != words.front().data()) text_ += ' ';
  text_ += text;
  end_ = words.back().data() + words.back().size();
}

}  // namespace kerndock::tuning
