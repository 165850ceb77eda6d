#include "loader/modules/compile/macros.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <utility>

namespace kerndock::loader {
namespace {

struct MacroToken {
  std::string text;
  bool follows_space = false;
  /// The macros that it came out of, and that it therefore cannot name.
  std::set<std::string> hidden;
};
using MacroTokens = std::deque<MacroToken>;

size_t token_size(std::string_view text) {
  if (text.starts_with("##")) return 2;
  if (text.starts_with("...")) return 3;
  if (text.starts_with('"')) return std::min(text.find('"', 1), text.size() - 1) + 1;
  return std::max<size_t>(leading_name(text).size(), 1);
}

MacroTokens macro_tokens(std::string_view text) {
  MacroTokens tokens;
  for (size_t start = text.find_first_not_of(" \t\f\v"); start != text.npos;
       start = text.find_first_not_of(" \t\f\v")) {
    const size_t size = token_size(text.substr(start));
    tokens.push_back({std::string(text.substr(start, size)), start > 0});
    text.remove_prefix(start + size);
  }
  return tokens;
}

std::string spelling_of(const MacroTokens& tokens) {
  std::string text;
  for (const MacroToken& token : tokens)
    text += (token.follows_space && !text.empty() ? " " : "") + token.text;
  return text;
}

MacroToken take_first(MacroTokens& tokens) {
  MacroToken first = std::move(tokens.front());
  tokens.pop_front();
  return first;
}

/// Takes "(a, b)" from the front of `tokens`. The last of `most` items keeps any further commas.
std::vector<MacroTokens> take_list(MacroTokens& tokens, size_t most) {
  std::vector<MacroTokens> items(1);
  tokens.pop_front();
  for (int depth = 0; !tokens.empty();) {
    MacroToken token = take_first(tokens);
    if (token.text == "(") ++depth;
    if (token.text == ")") --depth;
    if (depth < 0) break;
    if (token.text == "," && depth == 0 && items.size() < most) {
      items.emplace_back();
    } else {
      items.back().push_back(std::move(token));
    }
  }
  return items;
}

/// Whether a compiler may define the macro without a #define in any file.
bool may_be_predefined(std::string_view name) {
  if (name == "__FILE__" || name == "__VA_ARGS__") return false;
  return (name.starts_with("__") && name.ends_with("__")) || name == "__cplusplus" ||
         name.starts_with("__cpp_") || (name.starts_with("CUDA") && name.ends_with("_VERSION"));
}

/// Adds each "name" and <name> in a text.
void add_literal_names(std::string_view text, std::set<HeaderName>& names) {
  for (size_t open = text.find_first_of("\"<"); open != text.npos;
       open = text.find_first_of("\"<")) {
    const bool is_quoted = text[open] == '"';
    const size_t close = text.find(is_quoted ? '"' : '>', open + 1);
    if (close != text.npos)
      names.insert({std::string(text.substr(open + 1, close - open - 1)), is_quoted});
    text.remove_prefix((is_quoted && close != text.npos ? close : open) + 1);
  }
}

}  // namespace

/// The expansions of one text, with each macro held to one definition at a time.
class HeaderMacros::Expansion {
 public:
  explicit Expansion(HeaderMacros& macros) : macros_(macros) {}

  MacroTokens expand(MacroTokens input) {
    MacroTokens output;
    while (!input.empty() && spend(1)) {
      MacroToken token = take_first(input);
      const auto definition = token.hidden.contains(token.text) ? std::nullopt : chosen(token.text);
      const bool takes_arguments = definition && definition->starts_with('(');
      if (!definition || (takes_arguments && (input.empty() || input.front().text != "("))) {
        output.push_back(std::move(token));
        continue;
      }
      MacroTokens body = macro_tokens(*definition);
      const Arguments arguments = takes_arguments ? take_arguments(body, input) : Arguments();
      MacroTokens result = substitute(body, arguments);
      token.hidden.insert(token.text);
      for (MacroToken& made : result) made.hidden.insert(token.hidden.begin(), token.hidden.end());
      if (!result.empty()) result.front().follows_space = token.follows_space;
      input.insert(input.begin(), result.begin(), result.end());
    }
    return output;
  }

  /// Moves on to the next combination of definitions, or returns false after the last.
  bool advance() {
    while (!choices_.empty() &&
           choices_.back().second == macros_.definitions_.at(choices_.back().first).size()) {
      choices_.pop_back();
    }
    if (choices_.empty()) return false;
    ++choices_.back().second;
    return spend(1);
  }

 private:
  using Arguments = std::map<std::string, MacroTokens>;

  bool spend(size_t tokens) {
    macros_.tokens_left_ -= std::min(tokens, macros_.tokens_left_);
    if (macros_.tokens_left_ == 0) macros_.is_complete_ = false;
    return macros_.tokens_left_ > 0;
  }

  std::optional<std::string_view> chosen(const std::string& name) {
    if (may_be_predefined(name)) macros_.is_complete_ = false;
    const auto found = macros_.definitions_.find(name);
    if (found == macros_.definitions_.end()) return std::nullopt;
    auto choice = std::ranges::find(choices_, found->first, &Choice::first);
    if (choice == choices_.end()) choice = choices_.emplace(choices_.end(), found->first, 0);
    if (choice->second == found->second.size()) return std::nullopt;
    return found->second[choice->second];
  }

  /// Takes the parameters from the front of `body`, and their values from the front of `input`.
  Arguments take_arguments(MacroTokens& body, MacroTokens& input) {
    const std::vector<MacroTokens> parameters = take_list(body, body.size());
    std::vector<MacroTokens> values = take_list(input, parameters.size());
    values.resize(parameters.size());
    Arguments arguments;
    for (size_t index = 0; index < parameters.size(); ++index) {
      if (parameters[index].empty()) continue;
      const std::string& name = parameters[index].front().text;
      spend(values[index].size());
      arguments[name == "..." ? "__VA_ARGS__" : name] = std::move(values[index]);
    }
    return arguments;
  }

  MacroTokens substitute(const MacroTokens& body, const Arguments& arguments) {
    MacroTokens result;
    bool has_left_operand = false;
    for (size_t index = 0; index < body.size(); ++index) {
      if (body[index].text == "##") continue;
      const bool follows_paste = index > 0 && body[index - 1].text == "##";
      const std::string next = index + 1 < body.size() ? body[index + 1].text : "";
      const bool follows_space = body[index].follows_space && !follows_paste;
      MacroTokens piece{body[index]};
      if (body[index].text == "#" && arguments.contains(next)) {
        piece = {{'"' + spelling_of(arguments.at(next)) + '"'}};
        ++index;
      } else if (const auto value = arguments.find(body[index].text); value != arguments.end()) {
        piece = follows_paste || next == "##" ? value->second : expand(value->second);
      }
      const bool pastes = follows_paste && has_left_operand;
      has_left_operand = pastes || !piece.empty();
      if (piece.empty() || !spend(piece.size())) continue;
      piece.front().follows_space = follows_space;
      if (pastes) {
        result.back().text += take_first(piece).text;
        result.back().hidden.clear();
      }
      result.insert(result.end(), piece.begin(), piece.end());
    }
    return result;
  }

  /// A macro, and the index of its definition. One past the last leaves it undefined.
  using Choice = std::pair<std::string_view, size_t>;

  HeaderMacros& macros_;
  std::vector<Choice> choices_;
};

HeaderMacros::HeaderMacros(const std::vector<const Directives*>& files) {
  for (const Directives* file : files) {
    for (const std::string_view definition : file->definitions) {
      const std::string_view name = leading_name(definition);
      definitions_[name].push_back(definition.substr(name.size()));
    }
  }
  for (auto& [name, texts] : definitions_) {
    std::ranges::sort(texts);
    texts.erase(std::unique(texts.begin(), texts.end()), texts.end());
  }
  for (std::vector<std::string_view> pending{*include_testers_.begin()}; !pending.empty();) {
    const std::string_view tester = pending.back();
    pending.pop_back();
    for (const auto& [name, texts] : definitions_) {
      const bool passes_on = std::ranges::any_of(texts, [&](std::string_view text) {
        // A macro stands for the tester if it takes arguments, or if it is a bare alias.
        return text.find(tester) != text.npos &&
               (text.starts_with('(') || text.find('(') == text.npos);
      });
      if (passes_on && !name.empty() && include_testers_.insert(name).second)
        pending.push_back(name);
    }
  }
}

std::set<HeaderName> HeaderMacros::names_in(const Directives& file) {
  std::set<HeaderName> names;
  for (const std::string& text : file.computed_includes) add_names(text, names);
  for (const auto* lines : {&file.conditions, &file.definitions}) {
    for (const std::string& line : *lines) add_tested_names(line, names);
  }
  return names;
}

void HeaderMacros::add_names(std::string_view text, std::set<HeaderName>& names) {
  Expansion expansion(*this);
  do {
    add_literal_names(spelling_of(expansion.expand(macro_tokens(text))), names);
  } while (expansion.advance());
}

void HeaderMacros::add_tested_names(std::string_view line, std::set<HeaderName>& names) {
  for (const std::string_view tester : include_testers_) {
    for (size_t start = line.find(tester); start != line.npos;
         start = line.find(tester, start + 1)) {
      MacroTokens tokens = macro_tokens(line.substr(start));
      const std::string name = take_first(tokens).text;
      if (tokens.empty() || tokens.front().text != "(") continue;
      const std::string operand = spelling_of(take_list(tokens, 1)[0]);
      if (name == "__has_include" && (operand.starts_with('<') || operand.starts_with('"'))) {
        add_literal_names(operand, names);
      } else {
        add_names(name + "(" + operand + ")", names);
      }
    }
  }
}

}  // namespace kerndock::loader
