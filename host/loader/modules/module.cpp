#include "loader/modules/module.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/kernel_names.hpp"
#include "platform/input_file.hpp"
#include "ptx/fatbin.hpp"
#include "ptx/module.hpp"

namespace kerndock::loader {
namespace {

std::vector<CppType> parameter_types(const std::string& declaration, size_t count) {
  std::vector<CppType> types;
  for (const std::string& text :
       parse_declaration(declaration).parameters.value_or(std::vector<std::string>())) {
    types.push_back(parse_type(text));
  }
  if (types.size() != count) types.clear();
  return types;
}

/// A variable outside any namespace keeps its name.
std::string mangle_variable(const std::string& name) {
  if (name.find("::") == name.npos) return name;
  std::string mangled = "_ZN";
  for (const std::string& part : split(name, ':')) {
    if (!part.empty()) mangled += fmt::format("{}{}", part.size(), part);
  }
  return mangled + "E";
}

}  // namespace

Module::Module(const ModuleRequest& request, const ModuleContext& context) {
  std::vector<KernelInfo> kernels;
  std::map<std::string, ResolvedName> resolved;
  const bool compiles = is_source(request.file);
  context.observer.depends_on(request.file);
  if (!platform::stamp_of(request.file)) throw plugin_error("there is no such file");
  if (compiles) {
    const device::Info target = context.target();
    context.observer.activity("compiling " + request.file.string());
    SourceModule source = compile_module(
        request, {target.capability, target.kind == device::Kind::cuda, target.driver_version},
        context.place, context.observer);
    kernels = ptx::list_kernels(source.compiled.ptx);
    const bool has_cubin = !source.compiled.cubin.empty();
    units_ = {source.compiled.ptx};
    image_ = std::move(has_cubin ? source.compiled.cubin : source.compiled.ptx);
    compiler_ = source.compiled.compiler;
    inputs_ = source.inputs;
    cached_ = source.cached;
    resolved = std::move(source.names);
  } else {
    kernels = read_image(request, context);
  }

  for (const std::string& name : request.kernels) {
    const auto known = resolved.find(name);
    const bool is_resolved =
        known != resolved.end() &&
        std::ranges::count(kernels, known->second.mangled, &KernelInfo::name) > 0;
    const KernelInfo& info = find_kernel(is_resolved ? known->second.mangled : name, kernels);
    kernels_[name] = {
        info, parameter_types(is_resolved ? known->second.address_type : demangle(info.name),
                              info.parameters.size())};
  }
  for (const std::string& name : request.variables) {
    const auto known = resolved.find(name);
    variables_[name] = known != resolved.end()
                           ? Variable{known->second.mangled, parse_type(known->second.address_type)}
                           : Variable{mangle_variable(name)};
  }
}

std::vector<KernelInfo> Module::read_image(const ModuleRequest& request,
                                           const ModuleContext& context) {
  image_ = platform::read_file(request.file);
  if (image_.starts_with("\xef\xbb\xbf")) image_.erase(0, 3);
  try {
    units_ = ptx::find_ptx(std::as_bytes(std::span(image_)));
  } catch (const Error&) {
    if (context.target().kind != device::Kind::cuda) throw;
    return on(context.stream()).kernels();
  }
  std::vector<KernelInfo> kernels;
  for (const std::string_view unit : units_) {
    for (KernelInfo& kernel : ptx::list_kernels(unit)) kernels.push_back(std::move(kernel));
  }
  return kernels;
}

device::Module& Module::on(device::Stream& stream) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<device::Module>& module = loaded_[&stream.home()];
  if (!module) module = stream.device().load(std::as_bytes(std::span(image_)));
  return *module;
}

void Module::reset_variables() {
  const std::scoped_lock lock(mutex_);
  for (auto& [device, instance] : loaded_) retired_.push_back(std::move(instance));
  loaded_.clear();
}

const ptx::KernelEffects& Module::effects(const Kernel& kernel) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = effects_.find(&kernel); known != effects_.end()) return known->second;
  if (!units_.empty()) {
    const std::vector<std::string_view> texts(units_.begin(), units_.end());
    return effects_[&kernel] = ptx::effects_of(texts, kernel.info.name);
  }

  ptx::KernelEffects& assumed = effects_[&kernel];
  assumed.parameters.assign(kernel.info.parameters.size(), {.reads = true, .writes = true});
  assumed.prints = image_.find("vprintf") != std::string::npos;
  if (has_unlisted_variables()) {
    for (const auto& [name, variable] : variables_)
      assumed.written_variables.insert(variable.mangled);
  }
  return assumed;
}

std::set<std::string> Module::changing_variables() {
  std::set<std::string> names;
  for (const auto& [name, variable] : variables_) names.insert(variable.mangled);
  for (const auto& [name, kernel] : kernels_) {
    const std::set<std::string>& written = effects(kernel).written_variables;
    names.insert(written.begin(), written.end());
  }
  return names;
}

bool Module::has_unlisted_variables() const {
  // A cubin keeps such variables in the sections .nv.global and .nv.global.init.
  return units_.empty() && image_.find(".nv.global") != std::string::npos;
}

}  // namespace kerndock::loader
