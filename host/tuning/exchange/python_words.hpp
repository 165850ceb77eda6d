#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

// The Python that a T1 file holds in its strings is taken apart, and never run.
namespace kerndock::tuning {

/// Names, numbers, quoted texts and single signs, each a part of one text.
using Words = std::span<const std::string_view>;

/// Splits text into words. It refuses brackets and quotes that do not close, and text past the
/// limits of an expression.
std::vector<std::string_view> python_words(std::string_view text);

bool is_quoted(std::string_view word);

/// Returns the text from the first word to the last.
std::string_view text_of(Words words);

/// Returns the parts between those `separator`s that stand in no bracket.
std::vector<Words> split_words(Words words, std::string_view separator);

/// Returns the first word and, if it opens a bracket, all up to the one that closes it.
Words leading_group(Words words);

bool is_group(Words words, std::string_view opener);
Words inside(Words group);

/// Returns "ceil" for "math.ceil".
std::string_view without_module(std::string_view word);

Error untranslatable(Words words, std::string_view advice);

/// Puts the words together again, spaced as they were, with some of them replaced.
class Rewriter {
 public:
  void replace(Words words, std::string_view text);
  const std::string& text() const { return text_; }

 private:
  std::string text_;
  const char* end_ = nullptr;
};

}  // namespace kerndock::tuning
