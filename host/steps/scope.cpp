#include "steps/scope.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"

namespace kerndock::steps {
namespace {

constexpr size_t longest_text = 1 << 16;

/// Whether a path's first component comes from a setting, directly or through text vars.
bool starts_with_setting(const std::string& path, const Variables& variables) {
  const std::string first = path.substr(0, path.find('/'));
  if (!first.starts_with("${") || !first.ends_with('}')) return false;
  const Variables::Var* var = variables.find(first.substr(2, first.size() - 3));
  return var != nullptr && var->text &&
         (var->is_setting || starts_with_setting(*var->text, variables));
}

}  // namespace

std::optional<expr::Binding> Scope::find(std::string_view name) const {
  for (const auto& [local, value] : locals_) {
    if (local != name) continue;
    if (noted_ != nullptr) noted_->insert(local);
    return value;
  }
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  if (const Variables::Var* var = variables_.find(name)) {
    if (!var->expression) {
      throw input_error("\"{0}\" is the text \"{1}\", not a number; paths take it as ${{{0}}}",
                        name, *var->text);
    }
    Number value;
    define(name, [&] { value = number({var->place, *var->expression}); });
    return known_.emplace(name, value).first->second;
  }
  if (SourcePtr buffer = buffers_.source(name)) return buffer;
  return std::nullopt;
}

SourcePtr Scope::initial(std::string_view buffer) const {
  if (SourcePtr source = buffers_.initial(buffer)) return source;
  if (!buffers_.source(buffer))
    throw input_error("{}", unknown_name("buffer", buffer, buffers_.names()));
  throw input_error("\"{}\" is made by a step, so it has no initial value", buffer);
}

std::vector<std::string> Scope::names() const {
  std::vector<std::string> names = buffers_.names();
  for (const auto& [name, var] : variables_.all()) names.push_back(name);
  for (const auto& [name, value] : locals_) names.push_back(name);
  return names;
}

Scope Scope::with(const BufferLookup& buffers, Locals more) const {
  more.insert(more.end(), locals_.begin(), locals_.end());
  return {variables_, buffers, std::move(more)};
}

Scope Scope::for_part(const BufferLookup& part) const {
  Scope scope(variables_, part, locals_);
  scope.whole_ = this;
  return scope;
}

Scope Scope::noting(std::set<std::string>& names) const {
  Scope scope(variables_, buffers_, locals_);
  scope.noted_ = &names;
  return scope;
}

bool Scope::is_number(std::string_view name) const {
  const Variables::Var* var = variables_.find(name);
  return (var != nullptr && var->expression) ||
         std::ranges::count(locals_, name, &Locals::value_type::first) > 0;
}

void Scope::define(std::string_view name, const std::function<void()>& definition) const {
  if (const auto start = std::ranges::find(defining_, name); start != defining_.end()) {
    throw input_error("\"{0}\" depends on itself: {1} -> {0}", name,
                      join({start, defining_.end()}, " -> "));
  }
  if (defining_.size() == max_definition_depth) {
    throw input_error("a chain of vars and buffers that use one another may be {} long",
                      max_definition_depth);
  }
  defining_.emplace_back(name);
  try {
    definition();
  } catch (...) {
    defining_.pop_back();
    throw;
  }
  defining_.pop_back();
}

Number Scope::number(const job::Value& value) const {
  if (noted_ != nullptr && value.expression.reads_elements()) {
    for (const std::string& name : value.expression.names()) noted_->insert(name);
  }
  return at_definition(value.place, [&] { return expr::evaluate(value.expression, *this); });
}

int64_t Scope::integer(const job::Value& value) const {
  const Number result = number(value);
  if (const double real = to_double(result); real != std::floor(real)) {
    throw input_error("{}: {} is not a whole number; divide with // or ceil_div, or use round",
                      value.place, real);
  }
  return at(value.place, [&] { return to_integer(result); });
}

size_t Scope::count(const job::Value& value) const {
  const int64_t result = integer(value);
  if (result < 0) throw input_error("{}: {} is negative; give 0 or more", value.place, result);
  return result;
}

std::vector<int64_t> Scope::integers(const std::vector<job::Value>& values) const {
  std::vector<int64_t> results;
  results.reserve(values.size());
  for (const job::Value& value : values) results.push_back(integer(value));
  return results;
}

std::string Scope::text_of(const std::string& name) const {
  const Variables::Var* var = variables_.find(name);
  if (var != nullptr && var->text) {
    if (var->is_setting) return *var->text;
    if (const auto found = known_texts_.find(name); found != known_texts_.end()) {
      return found->second;
    }
    std::string result;
    define(name, [&] { result = text({var->place, *var->text}); });
    return known_texts_.emplace(name, std::move(result)).first->second;
  }
  try {
    if (is_number(name)) return to_string(std::get<Number>(*find(name)));
  } catch (const Error& error) {
    throw input_error("{}\nIf \"{}\" is text, declare it as {{\"text\": \"...\"}}", error.what(),
                      name);
  }
  std::vector<std::string> known;
  for (const auto& [other, ignored] : variables_.all()) known.push_back(other);
  throw input_error("{}\nDeclare it under \"vars\", or give it with {} {}=VALUE",
                    unknown_name("var", name, known), variables_.settings_option(), name);
}

std::string Scope::expand(std::string_view text) const {
  std::string result;
  for (size_t start = text.find("${"); start != text.npos; start = text.find("${")) {
    const size_t end = text.find('}', start);
    if (end == text.npos) throw input_error("a \"${{\" has no closing \"}}\"");
    result += text.substr(0, start);
    result += text_of(std::string(text.substr(start + 2, end - start - 2)));
    if (result.size() > longest_text)
      throw input_error("it expands to over {} bytes", longest_text);
    text.remove_prefix(end + 1);
  }
  return result += text;
}

std::string Scope::text(const job::Text& text) const {
  return at_definition(text.place, [&] {
    if (auto expanded = if_known([&] { return expand(text.text); })) return *std::move(expanded);
    throw input_error("this text is needed before the steps, so it cannot use what they compute");
  });
}

std::filesystem::path Scope::path(const job::Text& text) const {
  // The text is expanded first, because that refuses a cycle of vars.
  const std::string expanded = this->text(text);
  return (starts_with_setting(text.text, variables_) ? variables_.settings_folder()
                                                     : variables_.job_folder()) /
         expanded;
}

}  // namespace kerndock::steps
