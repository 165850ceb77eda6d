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

/// Returns the symbol of a variable. One that is outside any namespace keeps its name.
std::string mangle_variable(const std::string& name) {
  if (name.find("::") == name.npos) return name;
  std::string mangled = "_ZN";
  for (const std::string& part : split(name, ':')) {
    if (!part.empty()) mangled += fmt::format("{}{}", part.size(), part);
  }
  return mangled + "E";
}

CompileTarget target_of(const ModuleContext& context) {
  const device::Info device = context.target();
  return {device.capability, device.kind == device::Kind::cuda, device.driver_version};
}

/// Whether a compiler's option names an architecture above sm_80 that emu runs.
bool names_newer_architecture(std::string_view option) {
  constexpr std::string_view names[] = {"sm_86",      "sm_89",      "sm_90",      "sm_90a",
                                        "compute_86", "compute_89", "compute_90", "compute_90a"};
  return std::ranges::any_of(names, [&](std::string_view name) { return option.ends_with(name); });
}

bool asks_for_hopper(const ModuleRequest& request) {
  return request.needs_hopper ||
         std::ranges::any_of(request.compile.options, names_newer_architecture);
}

/// Compiles a source, and changes `target` to sm_90 if the source needs that and emu may adapt.
SourceModule compile_for(const ModuleRequest& request, const ModuleContext& context,
                         CompileTarget& target) {
  const auto compile = [&] {
    return compile_module(request, target, context.place, context.observer);
  };
  if (!context.target().adapts) return compile();
  if (!asks_for_hopper(request)) {
    try {
      SourceModule source = compile();
      if (!ptx::needs_newer_target(source.compiled.ptx)) return source;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch)
      // The source may use what sm_80 lacks. If it has a mistake, the next compile tells only that.
    }
  }
  target.capability = ptx::newest_capability;
  return compile();
}

}  // namespace

Module::Module(const ModuleRequest& request, const ModuleContext& context) {
  const bool compiles = is_source(request);
  if (!request.text) {
    context.observer.depends_on(request.file);
    if (!platform::stamp_of(request.file)) throw plugin_error("there is no such file");
  }
  if (compiles) {
    compiled_for_ = target_of(context);
    context.observer.activity("compiling " + request.file.string());
    SourceModule source = compile_for(request, context, compiled_for_);
    all_kernels_ = ptx::list_kernels(source.compiled.ptx);
    const bool has_cubin = !source.compiled.cubin.empty();
    units_ = {source.compiled.ptx};
    image_ = std::move(has_cubin ? source.compiled.cubin : source.compiled.ptx);
    compiler_ = source.compiled.compiler;
    inputs_ = source.inputs;
    cached_ = source.cached;
    resolved_ = std::move(source.names);
  } else {
    all_kernels_ = read_image(request, context);
  }

  for (const std::string& name : request.kernels) add_kernel(name);
  for (const std::string& name : request.variables) {
    const auto known = resolved_.find(name);
    Variable& variable = variables_[name];
    variable.mangled = known != resolved_.end() ? known->second.mangled : mangle_variable(name);
    if (known == resolved_.end()) continue;
    variable.address_type = parse_type(known->second.address_type);
    variable.type = pointee_of(variable.address_type);
  }
  if (compiles && request.needs_fields) read_struct_fields(request, context);
}

const Kernel& Module::add_kernel(const std::string& name) {
  const auto known = resolved_.find(name);
  const bool is_resolved =
      known != resolved_.end() &&
      std::ranges::count(all_kernels_, known->second.mangled, &KernelInfo::name) > 0;
  const KernelInfo& info = find_kernel(is_resolved ? known->second.mangled : name, all_kernels_);
  const std::string declaration = is_resolved ? known->second.address_type : demangle(info.name);
  return kernels_[name] = {info, parameter_types(declaration, info.parameters.size())};
}

const Kernel* Module::find_plain_kernel(const std::string& name) {
  if (const auto known = kernels_.find(name); known != kernels_.end()) return &known->second;
  return resolved_.contains(name) ? &add_kernel(name) : nullptr;
}

void Module::read_struct_fields(ModuleRequest request, const ModuleContext& context) {
  std::erase_if(request.kernels, [&](const std::string& name) {
    return std::ranges::none_of(kernels_.at(name).types, &CppType::is_opaque);
  });
  std::erase_if(request.variables,
                [&](const std::string& name) { return !variables_.at(name).type.is_opaque(); });
  const std::vector<std::string> names = probed_names(request);
  if (names.empty()) return;
  request.may_use_nvcc = compiler_ == "nvcc";
  const StructFields fields = compile_struct_fields(request, compiled_for_, context.place);
  for (size_t index = 0; index < names.size(); ++index) {
    if (!request.kernels.contains(names[index])) {
      fields.complete(index, 0, variables_.at(names[index]).type);
      continue;
    }
    std::vector<CppType>& types = kernels_.at(names[index]).types;
    for (size_t parameter = 0; parameter < types.size(); ++parameter) {
      if (types[parameter].is_opaque()) fields.complete(index, parameter, types[parameter]);
    }
  }
}

std::vector<KernelInfo> Module::read_image(const ModuleRequest& request,
                                           const ModuleContext& context) {
  image_ = without_byte_order_mark(platform::read_file(request.file));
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
  for (const auto& [name, variable] : variables_) assumed.used_variables.insert(variable.mangled);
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
