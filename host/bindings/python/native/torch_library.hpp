#pragma once

#include <optional>

#include "interpreter.hpp"

namespace kerndock::python {

/// The functions of PyTorch's C++ library that an ordinary call needs. Their Python wrappers would
/// add a fifth to a launch's cost, mostly by releasing the GIL. They are found by name in the
/// library that is loaded, so Kerndock is not built against any one version of PyTorch.
class TorchLibrary {
 public:
  /// Returns nullopt if this PyTorch lacks one of the functions, or keeps its tensors differently.
  /// `sample` is any tensor.
  static std::optional<TorchLibrary> find(const nb::module_& torch, nb::handle sample);

  /// Whether jit.trace, a dispatch mode or a function mode sees what this thread does.
  bool is_intercepting() const;

  // In the next three functions, `tensor` must be an instance of torch.Tensor.

  /// Whether autograd would record an operation on the tensor.
  bool needs_gradient(nb::handle tensor) const;
  /// Whether the tensor is a negated or conjugated view, whose memory does not hold its values.
  bool has_lazy_sign(nb::handle tensor) const;
  /// Tells autograd that the tensor's elements have changed.
  void bump_version(nb::handle tensor) const;

 private:
  /// An at::Tensor, which is only a pointer to its c10::TensorImpl.
  struct Tensor {
    const void* implementation;
  };

  const Tensor& unwrap(nb::handle tensor) const;

  /// Where the Tensor is within a Python object of torch.Tensor.
  size_t tensor_offset_ = 0;
  int64_t (*dispatch_mode_count_)() = nullptr;
  bool (*has_function_mode_)() = nullptr;
  const std::shared_ptr<void>& (*tracing_state_)() = nullptr;
  bool (*is_grad_enabled_)() = nullptr;
  bool (*requires_grad_)(const void* implementation) = nullptr;
  bool (*is_negated_)(const Tensor&) = nullptr;
  bool (*is_conjugated_)(const Tensor&) = nullptr;
  bool (*is_inference_)(const Tensor&) = nullptr;
  void (*bump_version_)(const Tensor&) = nullptr;
};

}  // namespace kerndock::python
