#include "loader/element_function.hpp"

#include "loader/attachment.hpp"
#include "loader/ffi_types.hpp"

namespace kerndock::loader {

ElementFunction::ElementFunction(const Op& op, size_t variant,
                                 std::shared_ptr<fusion::ElementImage> image,
                                 const kerndock_element& entry)
    : image_(std::move(image)), kernel_(entry.kernel), on_host_(entry.on_host) {
  for (const Arg& arg : op.args) parameters_.push_back({arg.dtypes[variant], arg.is_written()});
}

const fusion::ElementPtr& ElementFunction::element() {
  std::call_once(is_read_, [this] {
    try {
      element_ = image_->find(kernel_, parameters_);
    } catch (const Error& error) {
      element_ = std::make_shared<fusion::Element>(fusion::Element{.obstacle = error.what()});
    }
  });
  return element_;
}

kerndock_status ElementFunction::reference(kerndock_call* call) {
  const Op& op = *static_cast<CallFrame*>(call)->op;
  const ElementFunction& function = *op.elements[call->variant];
  const size_t count = op.args.size();
  std::vector<ffi_type*> types(count);
  std::vector<fusion::Bits> values(count);
  std::vector<std::byte*> elements(count);
  size_t element_count = 0;  // Planning has made sure that all tensors have as many.
  for (size_t index = 0; index < count; ++index) {
    const kerndock_arg& arg = *call->args[index];
    const auto [dtype, is_pointer] = function.parameters_[index];
    types[index] = is_pointer ? &ffi_type_pointer : ffi_type_of(dtype);
    if (op.args[index].is_tensor()) {
      elements[index] = static_cast<std::byte*>(arg.data);
      element_count = TensorType{dtype, {arg.shape, arg.shape + arg.rank}}.size();
    } else {
      values[index] = fusion::bits_of(from_abi(arg.value, dtype), dtype);
      elements[index] = reinterpret_cast<std::byte*>(values[index].data());
    }
  }

  ffi_cif description;
  ffi_prep_cif(&description, FFI_DEFAULT_ABI, count, &ffi_type_void, types.data());
  std::vector<void*> arguments(count);
  for (size_t left = element_count; left > 0; --left) {
    for (size_t index = 0; index < count; ++index) {
      const bool is_pointer = function.parameters_[index].is_pointer;
      arguments[index] = is_pointer ? static_cast<void*>(&elements[index]) : elements[index];
    }
    ffi_call(&description, function.on_host_, nullptr, arguments.data());
    for (size_t index = 0; index < count; ++index) {
      if (op.args[index].is_tensor()) elements[index] += size_of(function.parameters_[index].dtype);
    }
  }
  return KERNDOCK_OK;
}

}  // namespace kerndock::loader
