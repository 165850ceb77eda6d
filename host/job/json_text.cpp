#include "job/json_text.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "formats/utf8.hpp"

namespace kerndock::job {
namespace {

using nlohmann::json;

constexpr size_t longest_reason = 200;
constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_";

constexpr std::string_view straight_quotes =
    "JSON takes only straight double quotes (\") around text";

/// What word processors and web pages put into text that is copied from them.
constexpr auto typeset_letters = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\xc2\xa0", "a no-break space; type an ordinary one"},
    {"\xe3\x80\x80", "a full-width space; type an ordinary one"},
    {"\xe2\x80\x8b", "an invisible zero-width space; remove it"},
    {"\xe2\x88\x92", "a typographic minus; type -"},
    {"\xe2\x80\x93", "a dash; type -"},
    {"\xef\xbc", "a full-width sign; type the ASCII one"},
    {"\xe2\x80", straight_quotes},
});

/// Puts the library's `reason` for a syntax error into a user's terms, if it is one of the usual
/// slips. `end` is the index just past the character at fault.
std::string explain(std::string_view text, size_t end, std::string reason) {
  const auto says = [&](std::string_view part) { return reason.find(part) != reason.npos; };
  const char fault = end <= text.size() ? text[end - 1] : '\0';
  const size_t last = text.substr(0, end - 1).find_last_not_of(" \t\r\n");
  const char previous = last != text.npos ? text[last] : '\0';
  // A comment may stand between the comma and the bracket.
  if ((fault == '}' && says("'}'; expected string literal")) ||
      (fault == ']' && previous != ':' && says("']'; expected '['"))) {
    return "a trailing comma; remove it";
  }
  if (says("after backslash") || says("'\\u'")) {
    return "a lone backslash; in a path, write / or \\\\";
  }
  if (says("control character")) {
    return "text in quotes cannot hold a tab or a line break; is a closing quote missing?";
  }
  if (fault == '\'') return std::string(straight_quotes);
  for (const auto& [letter, remedy] : typeset_letters) {
    if (text.substr(std::min(end - 1, text.size())).starts_with(letter)) return std::string(remedy);
  }
  if (fault == '#') return "a comment starts with //, not with #";
  if (fault == '`') return "a Markdown fence is no part of JSON; remove the lines with ```";
  if (says("invalid literal") && !says("expected end of input") &&
      (letters.find(fault) != letters.npos || letters.find(previous) != letters.npos)) {
    return "a bare word; put keys, text and expressions (\"nan\" and \"inf\" too) in double "
           "quotes, and write true, false and null in lower case";
  }
  if ((says("expected '}'") || says("expected ']'")) &&
      (says("unexpected string") || says("unexpected number") || fault == '{' || fault == '[')) {
    return "a comma is missing before this";
  }
  reason.erase(0, says(" - ") ? reason.find(" - ") + 3 : reason.find(' ') + 1);
  reason = reason.substr(0, longest_reason);
  return "not valid JSON: " + reason.substr(0, formats::find_not_utf8(reason));
}

/// Builds the JSON value from the parser's events. Unlike the library's own builder, it refuses
/// repeated keys and nesting without end.
class StrictBuilder final : public nlohmann::json_sax<json> {
 public:
  StrictBuilder(std::string_view text, json& root) : text_(text), root_(root) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }  // JSON text has none
  bool start_object(size_t /*size*/) override { return enter(json::object()); }
  bool start_array(size_t /*size*/) override { return enter(json::array()); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }

  bool key(string_t& name) override {
    Level& level = levels_.back();
    level.key = name;
    if (level.container->contains(name)) {
      throw input_error("{}: the key \"{}\" is repeated; keep one", place(), name);
    }
    return true;
  }

  bool parse_error(size_t end, const std::string& /*token*/,
                   const json::exception& error) override {
    end = std::max<size_t>(end, 1);
    const std::string_view before = text_.substr(0, end - 1);
    const char line_end = text_.find('\n') == text_.npos ? '\r' : '\n';
    throw input_error("line {}, column {}: {}", std::ranges::count(before, line_end) + 1,
                      before.size() - before.rfind(line_end), explain(text_, end, error.what()));
  }

 private:
  /// A list or an object that is still open.
  struct Level {
    json* container;
    std::string key;  // of the member that is being read
  };

  json& next_value() {
    if (levels_.empty()) return root_;
    const Level& level = levels_.back();
    if (level.container->is_array()) return level.container->emplace_back();
    return (*level.container)[level.key];
  }

  bool add(json value) {
    next_value() = std::move(value);
    return true;
  }

  bool enter(json container) {
    if (levels_.size() == max_json_depth) {
      throw input_error("lists and objects nest more than {} deep", max_json_depth);
    }
    json& value = next_value();
    value = std::move(container);
    levels_.push_back({&value});
    return true;
  }

  bool leave() {
    levels_.pop_back();
    return true;
  }

  /// Returns the place of the member that is being read, such as "steps[1].op".
  std::string place() const {
    std::string path;
    for (const Level& level : levels_) {
      if (level.container->is_array()) {
        path += fmt::format("[{}]", level.container->size() - 1);
      } else {
        path += (path.empty() ? "" : ".") + level.key;
      }
    }
    return path;
  }

  std::string_view text_;
  json& root_;
  std::vector<Level> levels_;
};

}  // namespace

json parse_json(std::string_view text) {
  formats::require_utf8(text);
  if (text.find_first_not_of(" \t\r\n") == text.npos) throw input_error("it is empty");
  json root;
  StrictBuilder builder(text, root);
  json::sax_parse(text, &builder, json::input_format_t::json, /*strict=*/true,
                  /*ignore_comments=*/true);
  return root;
}

}  // namespace kerndock::job
