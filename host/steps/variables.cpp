#include "steps/variables.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock::steps {
namespace {

std::optional<expr::Expression> if_expression(const std::string& text) {
  try {
    return expr::Expression::parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Variables::Variables(const job::Job& job, const Settings& settings)
    : job_folder_(job.folder),
      settings_folder_(settings.folder),
      settings_option_(settings.option) {
  for (const auto& [name, var] : job.vars) {
    if (const auto* value = std::get_if<job::Value>(&var)) {
      vars_[name] = {value->place, value->expression};
    } else {
      const auto& text = std::get<job::Text>(var);
      vars_[name] = {text.place, std::nullopt, text.text};
    }
  }
  for (const auto& [name, text] : settings.values) {
    const std::string place = fmt::format("{} {}={}", settings.option, name, text);
    if (!expr::is_name(name)) throw input_error("{}: \"{}\" cannot name a var", place, name);
    if (job.buffers.contains(name)) {
      throw input_error(
          "{}: \"{}\" is a buffer, and only a var can be set; write a var into the buffer, as in "
          "\"file\": \"${{input}}\"",
          place, name);
    }
    Var var{place, std::nullopt, text, true};
    if (!settings.each.empty() && (name == settings.each || name == settings.each + "_stem")) {
      var.place = fmt::format("--each {}", settings.each);
    } else if (const Var* declared = find(name); declared == nullptr) {
      var.expression = if_expression(text);
      var.is_known = false;
    } else if (declared->expression) {
      var.expression = job::Term{place, text}.value().expression;
      var.text.reset();
    }
    vars_[name] = var;
  }
}

const Variables::Var* Variables::find(std::string_view name) const {
  const auto found = vars_.find(name);
  if (found == vars_.end()) return nullptr;
  if (!found->second.is_known) found->second.is_known = true;
  return &found->second;
}

void Variables::collect(const expr::Expression& expression, Mentions& into) const {
  std::vector<const expr::Expression*> pending{&expression};
  while (!pending.empty()) {
    const expr::Expression& next = *pending.back();
    pending.pop_back();
    into.elements = into.elements || next.reads_elements();
    for (const std::string& name : next.names()) {
      const Var* var = into.names.insert(name).second ? find(name) : nullptr;
      if (var != nullptr && var->expression) pending.push_back(&*var->expression);
    }
  }
}

void Variables::refuse_unknown_settings() const {
  std::vector<std::string> known;
  for (const auto& [name, var] : vars_) {
    if (var.is_known) known.push_back(name);
  }
  for (const auto& [name, var] : vars_) {
    if (!var.is_known) throw input_error("{}: {}", var.place, unknown_name("var", name, known));
  }
}

}  // namespace kerndock::steps
