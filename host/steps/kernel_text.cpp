#include "steps/kernel_text.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "core/text.hpp"
#include "loader/modules/cpp_types.hpp"

namespace kerndock::steps {
namespace {

constexpr size_t longest_kernel_name = 2000;

/// Parses text as an expression of the job. Returns nullopt for text that belongs to C++: a type, a
/// macro, or a constant of the source.
std::optional<job::Value> as_expression(const job::Text& text, const Scope& scope) {
  try {
    const expr::Expression expression = expr::Expression::parse(text.text);
    const auto is_known = [&](const std::string& name) { return scope.find(name).has_value(); };
    const std::vector<std::string> names = expression.names();
    const bool is_bare_name = names.size() == 1 && names[0] == text.text;
    if (expression.mentions("i") || !std::ranges::all_of(names, is_known) ||
        (is_bare_name && !scope.is_number(text.text))) {
      return std::nullopt;
    }
    return job::Value{text.place, expression};
  } catch (const Error& error) {
    // An error in a definition means that the name is the job's and its value is at fault.
    if (is_in_definition(error)) throw;
    return std::nullopt;
  }
}

std::string with_values(const job::Text& name, const Variables& variables, const Scope& scope);

std::string template_argument(const job::Text& argument, const Variables& variables,
                              const Scope& scope) {
  if (argument.text == "true" || argument.text == "false") return argument.text;
  if (const auto value = as_expression(argument, scope))
    return std::to_string(scope.integer(*value));
  const Variables::Var* var = variables.find(argument.text);
  if (var != nullptr && var->text) return scope.text({argument.place, "${" + argument.text + "}"});
  return with_values(argument, variables, scope);
}

std::string with_values(const job::Text& name, const Variables& variables, const Scope& scope) {
  const std::string bare = loader::parse_declaration(name.text).name;
  const size_t open = name.text.find('<');
  if (open == name.text.npos || !bare.ends_with('>')) return name.text;
  const size_t close = name.text.find(bare) + bare.size() - 1;
  std::vector<std::string> arguments =
      loader::split_list(name.text.substr(open + 1, close - open - 1));
  for (std::string& argument : arguments) {
    argument = template_argument({name.place, argument}, variables, scope);
  }
  return name.text.substr(0, open + 1) + join(arguments) + name.text.substr(close);
}

}  // namespace

std::string kernel_name(const job::Text& kernel, const Variables& variables, const Scope& scope) {
  const std::string text = scope.text(kernel);
  if (text.size() > longest_kernel_name) {
    throw input_error("{}: a kernel's name may be {} bytes long", kernel.place,
                      longest_kernel_name);
  }
  return with_values({kernel.place, text}, variables, scope);
}

loader::CompileOptions compile_options(const job::CompileOptions& of_job,
                                       const job::CompileOptions& of_step, const Scope& scope) {
  loader::CompileOptions merged;
  for (const job::CompileOptions* given : {&of_job, &of_step}) {
    for (const auto& [name, value] : given->defines) {
      const job::Text text{value.place, scope.text(value)};
      const auto expression = as_expression(text, scope);
      const bool uses_vars = expression && !expression->expression.names().empty();
      merged.defines[name] = uses_vars ? job::cpp_literal(scope.number(*expression)) : text.text;
    }
    for (const job::Text& option : given->options) merged.options.push_back(scope.text(option));
  }
  // The step's folders are searched before the job's.
  for (const job::CompileOptions* given : {&of_step, &of_job}) {
    for (const job::Text& folder : given->include_dirs)
      merged.include_dirs.push_back(scope.path(folder));
  }
  return merged;
}

void define_tuned(const Config& config, const std::string& kernel,
                  loader::CompileOptions& options) {
  std::set<std::string> in_kernel;
  replace_words(kernel, [&](const std::string& word) { return *in_kernel.insert(word).first; });
  for (const auto& [name, value] : config) {
    if (in_kernel.contains(name)) continue;
    const auto* number = std::get_if<Number>(&value);
    options.defines[name] = number != nullptr ? job::cpp_literal(*number) : std::get<1>(value);
    options.tuned.insert(name);
  }
}

job::Text with_tuned_vars(job::Text text, const Config& config) {
  for (const auto& [name, value] : config)
    boost::replace_all(text.text, "${" + name + "}", choice_text(value));
  return text;
}

job::Text with_tuned_text(const job::Text& kernel, const Config& config) {
  return {kernel.place,
          replace_words(with_tuned_vars(kernel, config).text, [&](const std::string& word) {
            const auto found = config.find(word);
            const auto* text =
                found != config.end() ? std::get_if<std::string>(&found->second) : nullptr;
            return text != nullptr ? *text : word;
          })};
}

}  // namespace kerndock::steps
