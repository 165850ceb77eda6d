#include "engine/tuned_step_key.hpp"

#include <cmath>

#include "core/text.hpp"
#include "engine/tuned.hpp"

namespace kerndock::engine {
namespace {

std::string texts_of(const std::vector<job::Value>& values) {
  std::vector<std::string> texts;
  texts.reserve(values.size());
  for (const job::Value& value : values) texts.push_back(value.expression.text());
  return "[" + join(texts) + "]";
}

std::string options_key(const job::Launch& launch, const job::Tune& tune,
                        const std::vector<job::Parameter>& parameters,
                        const loader::ModuleRequest* module) {
  std::vector<std::string> parts{"grid=" + texts_of(launch.grid), "block=" + texts_of(launch.block),
                                 "where=" + texts_of(tune.where)};
  if (launch.shared) parts.push_back("shared=" + launch.shared->expression.text());
  for (const auto& [name, values] : parameters) {
    std::vector<std::string> texts;
    texts.reserve(values.size());
    for (const Choice& value : values) texts.push_back(choice_text(value));
    parts.push_back(fmt::format("{}=[{}]", name, join(texts)));
  }
  if (module != nullptr) {
    for (const auto& [name, value] : module->compile.defines)
      parts.push_back(fmt::format("-D{}={}", name, value));
    parts.insert(parts.end(), module->compile.options.begin(), module->compile.options.end());
  }
  return join(parts, "; ");
}

/// A buffer's type, or a whole number. Other values are taken not to change what is fastest.
std::string size_of_term(const job::Term& term, const Scope& scope) {
  try {
    const auto* text = std::get_if<std::string>(&term.content);
    const auto named = text != nullptr ? scope.find(*text) : std::nullopt;
    if (named && std::holds_alternative<SourcePtr>(*named))
      return to_string(std::get<SourcePtr>(*named)->type());
    const Number number = scope.number(term.value());
    const double real = to_double(number);
    return real == std::floor(real) ? std::to_string(to_integer(number)) : "-";
  } catch (const NotYetKnown&) {
    return "-";
  } catch (const Error&) {  // an output that the op makes, or a mistake that binding will name
    return "-";
  }
}

void add_sizes(const std::vector<job::KernelArg>& args, const Scope& scope,
               std::vector<std::string>& sizes) {
  for (const job::KernelArg& arg : args) {
    arg.fields.empty() ? sizes.push_back(size_of_term(arg.term, scope))
                       : add_sizes(arg.fields, scope, sizes);
  }
}

}  // namespace

store::TuningKey tuned_step_key(const job::Step& step, const Action& action, std::string code,
                                const std::vector<job::Parameter>& parameters,
                                const Variables& variables, const Scope& scope,
                                const device::Info& device) {
  const auto* op = std::get_if<job::OpStep>(&step.action);
  const auto* kernel = std::get_if<job::ModuleStep>(&step.action);
  const job::Launch& launch = op != nullptr ? op->launch : kernel->launch;
  std::vector<std::string> sizes;
  if (op != nullptr) {
    for (const auto& [name, term] : op->args)
      sizes.push_back(name + "=" + size_of_term(term, scope));
  } else {
    add_sizes(kernel->args, scope, sizes);
  }
  Mentions shaping;
  collect(launch, variables, shaping);
  for (const job::Value& condition : step.tune->where)
    variables.collect(condition.expression, shaping);
  for (const std::string& name : shaping.names) {
    sizes.push_back(name + "=" + size_of_term({step.place, name}, scope));
  }
  const loader::ModuleRequest* module = action.module_request();
  return {module != nullptr ? *module->kernels.begin() : action.title, std::move(code),
          options_key(launch, *step.tune, parameters, module), device_key(device), join(sizes)};
}

}  // namespace kerndock::engine
