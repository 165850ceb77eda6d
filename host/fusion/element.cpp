#include "fusion/element.hpp"

#include <kerndock/plugin.h>

#include <atomic>

#include "core/text.hpp"
#include "fusion/element_reader.hpp"
#include "ptx/fatbin.hpp"

/// The PTX of builtins/functions.cu.
extern "C" const kerndock_image builtin_functions_ptx;

namespace kerndock::fusion {
namespace {

/// A function with this ending to its name is the alternative of the one without.
constexpr std::string_view alternative_ending = "_sm80";
constexpr int alternative_target = 80;

uint64_t next_id() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void check_parameters(const ptx::Function& function, std::span<const ElementParameter> wanted) {
  if (function.parameters.size() != wanted.size()) {
    throw plugin_error("its element function {} has {}, but needs one for each of {}",
                       function.name, plural(function.parameters.size(), "parameter"),
                       plural(wanted.size(), "argument"));
  }
  for (size_t index = 0; index < wanted.size(); ++index) {
    const auto [dtype, is_pointer] = wanted[index];
    const ptx::Variable& parameter = function.parameters[index];
    const bool is_float = !is_pointer && (dtype == DType::float32 || dtype == DType::float64);
    const bool has_size = parameter.bytes == (is_pointer ? sizeof(void*) : size_of(dtype));
    if (has_size && (is_float || !ptx::is_float(parameter.type))) continue;
    throw plugin_error("parameter {} of its element function {} must be {}{}", index + 1,
                       function.name, is_pointer ? "a pointer to " : "one ", name_of(dtype));
  }
}

}  // namespace

void ElementImage::parse() {
  if (!texts_.empty()) return;
  std::vector<std::string> texts = ptx::find_ptx(image_);
  std::vector<ptx::TranslationUnit> units;
  units.reserve(texts.size());
  for (const std::string& text : texts) units.push_back(ptx::parse_unit(text));
  texts_ = std::move(texts);
  units_ = std::move(units);
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    // The ending depends on the text alone, so that the driver's cache serves the next process.
    suffixes_.push_back(fmt::format("_{:x}", std::hash<std::string>()(texts_[unit])));
    for (const ptx::Function& function : units_[unit].functions) {
      if (function.is_kernel && function.is_defined()) kernels_[function.name] = {unit, &function};
    }
  }
}

bool ElementImage::has(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  parse();
  return kernels_.contains(kernel);
}

ElementPtr ElementImage::find(const std::string& kernel,
                              std::span<const ElementParameter> parameters) {
  std::string key = kernel;
  for (const auto [dtype, is_pointer] : parameters) {
    key += fmt::format(" {}{}", name_of(dtype), is_pointer ? "*" : "");
  }
  const std::scoped_lock lock(mutex_);
  if (const auto known = elements_.find(key); known != elements_.end()) return known->second;
  parse();
  const auto read = [&](const Place& place) {
    check_parameters(*place.function, parameters);
    auto element = std::make_shared<Element>(
        read_element(units_[place.unit], *place.function, parameters, suffixes_[place.unit]));
    element->id = next_id();
    return element;
  };

  const auto found = kernels_.find(kernel);
  if (found == kernels_.end()) {
    throw plugin_error("the PTX of its image has no element function \"{}\"", kernel);
  }
  const std::shared_ptr<Element> element = read(found->second);
  const auto faster = kernels_.find(kernel + std::string(alternative_ending));
  if (this == &builtin_functions() && faster != kernels_.end()) {
    const std::shared_ptr<Element> alternative = read(faster->second);
    alternative->target = alternative_target;
    element->alternative = alternative;
  }
  elements_[key] = element;
  return element;
}

ElementImage& builtin_functions() {
  // The image is never destroyed, since a job may still run while the process exits.
  static auto* const functions = new ElementImage(
      {static_cast<const std::byte*>(builtin_functions_ptx.data), builtin_functions_ptx.size});
  return *functions;
}

}  // namespace kerndock::fusion
