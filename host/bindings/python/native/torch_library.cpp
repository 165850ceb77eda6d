#include "torch_library.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <span>

namespace kerndock::python {
namespace {

/// Returns where a Python tensor holds the address that its attribute `_cdata` gives.
std::optional<size_t> find_tensor_offset(nb::handle extension, nb::handle sample) {
  const auto address = nb::cast<uintptr_t>(sample.attr("_cdata"));
  const auto bytes = nb::cast<size_t>(extension.attr("TensorBase").attr("__basicsize__"));
  const std::span words(reinterpret_cast<const uintptr_t*>(sample.ptr()), bytes / sizeof address);
  const auto found = std::ranges::find(words, address);
  if (found == words.end()) return std::nullopt;
  return (found - words.begin()) * sizeof address;
}

}  // namespace

std::optional<TorchLibrary> TorchLibrary::find(const nb::module_& torch, nb::handle sample) {
  const nb::object extension = torch.attr("_C");
  const nb::bytes file(nb::module_::import_("os").attr("fsencode")(extension.attr("__file__")));
  // A search from PyTorch's extension module covers the libraries that it is linked to.
  void* const library = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return std::nullopt;
  const auto has = [&]<class Function>(const char* symbol, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library, symbol));
    return function != nullptr;
  };
  TorchLibrary found;
  const bool has_all =
      has("_ZN3c104impl20TorchDispatchModeTLS9stack_lenEv", found.dispatch_mode_count_) &&
      has("_ZN2at4impl27torch_function_mode_enabledEv", found.has_function_mode_) &&
      has("_ZN5torch3jit6tracer15getTracingStateEv", found.tracing_state_) &&
      has("_ZN3c108GradMode10is_enabledEv", found.is_grad_enabled_) &&
      has("_ZNK3c1010TensorImpl13requires_gradEv", found.requires_grad_) &&
      has("_ZN2at6native6is_negERKNS_6TensorE", found.is_negated_) &&
      has("_ZN2at6native7is_conjERKNS_6TensorE", found.is_conjugated_) &&
      has("_ZN2at6native12is_inferenceERKNS_6TensorE", found.is_inference_) &&
      has("_ZN5torch8autograd4impl12bump_versionERKN2at6TensorE", found.bump_version_);
  const std::optional<size_t> offset = find_tensor_offset(extension, sample);
  if (!has_all || !offset) return std::nullopt;
  found.tensor_offset_ = *offset;
  return found;
}

const TorchLibrary::Tensor& TorchLibrary::unwrap(nb::handle tensor) const {
  return *reinterpret_cast<const Tensor*>(reinterpret_cast<const std::byte*>(tensor.ptr()) +
                                          tensor_offset_);
}

bool TorchLibrary::is_intercepting() const {
  return dispatch_mode_count_() > 0 || has_function_mode_() || tracing_state_() != nullptr;
}

bool TorchLibrary::needs_gradient(nb::handle tensor) const {
  return requires_grad_(unwrap(tensor).implementation) && is_grad_enabled_();
}

bool TorchLibrary::has_lazy_sign(nb::handle tensor) const {
  return is_negated_(unwrap(tensor)) || is_conjugated_(unwrap(tensor));
}

void TorchLibrary::bump_version(nb::handle tensor) const {
  // A tensor that was made in inference mode has no version.
  if (!is_inference_(unwrap(tensor))) bump_version_(unwrap(tensor));
}

}  // namespace kerndock::python
