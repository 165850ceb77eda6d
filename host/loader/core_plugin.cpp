#include "loader/core_plugin.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>

#include "core/convert.hpp"
#include "core/tensor.hpp"

namespace kerndock::loader {
namespace {

TensorType type_of(const kerndock_call& call) {
  const kerndock_arg& x = *call.args[0];
  return {dtypes.at(call.variant).dtype, {x.shape, x.shape + x.rank}};
}

/// Returns the dtype of core.fill's value. A parameter cannot be complex, so a complex value comes
/// as two real ones.
DType value_dtype(DType dtype) { return is_complex(dtype) ? DType::float64 : dtype; }

/// The bytes of the element that core.fill writes.
struct Element {
  alignas(16) std::array<std::byte, 16> bytes{};

  Element(const kerndock_call& call, DType dtype) {
    if (!is_complex(dtype)) {
      store_element(from_abi(call.args[1]->value, dtype), dtype, bytes.data());
      return;
    }
    const std::complex<double> number(call.args[1]->value.real, call.args[2]->value.real);
    convert(DType::complex128, &number, dtype, bytes.data(), 1);
  }
};

kerndock_status plan_fill(kerndock_call* call) {
  if (call->args[2]->value.real == 0 || is_complex(type_of(*call).dtype)) return KERNDOCK_OK;
  std::ignore = std::snprintf(call->error, call->error_size, "imag must be 0 unless x is complex");
  return KERNDOCK_INVALID;
}

kerndock_status run_fill(kerndock_call* call) {
  const TensorType type = type_of(*call);
  return call->host->fill(call, call->args[0]->data, Element(*call, type.dtype).bytes.data(),
                          size_of(type.dtype), type.size());
}

kerndock_status fill_reference(kerndock_call* call) {
  const TensorType type = type_of(*call);
  const Element element(*call, type.dtype);
  auto* next = static_cast<std::byte*>(call->args[0]->data);
  for (size_t left = type.size(); left > 0; --left) {
    next = std::copy_n(element.bytes.data(), size_of(type.dtype), next);
  }
  return KERNDOCK_OK;
}

kerndock_status run_copy(kerndock_call* call) {
  return call->host->copy(call, call->args[1]->data, call->args[0]->data, type_of(*call).bytes());
}

kerndock_status copy_reference(kerndock_call* call) {
  std::memmove(call->args[1]->data, call->args[0]->data, type_of(*call).bytes());
  return KERNDOCK_OK;
}

}  // namespace

PluginPtr make_core_plugin() {
  std::vector<kerndock_dtype> tensors;
  std::vector<kerndock_dtype> values;
  for (const DTypeInfo& each : dtypes) {
    tensors.push_back(to_abi(each.dtype));
    values.push_back(to_abi(value_dtype(each.dtype)));
  }
  constexpr uint32_t size = sizeof(kerndock_arg_info);
  const kerndock_arg_info filled{size, KERNDOCK_IN_OUT, "x", tensors.data()};
  const kerndock_arg_info value{size, KERNDOCK_PARAM, "value", values.data()};
  const std::vector doubles(dtypes.size(), to_abi(DType::float64));
  const kerndock_arg_info imag{size,
                               KERNDOCK_PARAM,
                               "imag",
                               doubles.data(),
                               "the imaginary part, for a complex x",
                               KERNDOCK_HAS_DEFAULT};
  const kerndock_arg_info x{size, KERNDOCK_IN, "x", tensors.data()};
  const kerndock_arg_info out{size, KERNDOCK_OUT, "out", tensors.data()};
  const std::array fill_args{&filled, &value, &imag};
  const std::array copy_args{&x, &out};

  const auto op = [](const char* name, const auto& args, kerndock_function run, const char* doc,
                     kerndock_function reference) {
    return kerndock_op{sizeof(kerndock_op),
                       KERNDOCK_ELEMENTWISE,
                       name,
                       args.data(),
                       static_cast<uint32_t>(args.size()),
                       dtypes.size(),
                       run,
                       doc,
                       nullptr,
                       nullptr,
                       reference};
  };
  kerndock_op fill_op = op("fill", fill_args, run_fill, "Sets every element", fill_reference);
  fill_op.plan = plan_fill;
  fill_op.count_work = [](kerndock_call* call) -> kerndock_status {
    call->bytes /= 2;  // x is in-out only so that it keeps its dtype and shape
    return KERNDOCK_OK;
  };
  const kerndock_op copy_op = op("copy", copy_args, run_copy, "out = x", copy_reference);
  const std::array<const kerndock_op*, 2> ops{&fill_op, &copy_op};
  const kerndock_plugin table{sizeof table, KERNDOCK_ABI_VERSION, "core",     KERNDOCK_VERSION,
                              ops.data(),   ops.size(),           "Built in."};
  return std::make_shared<Plugin>(std::string(core_plugin_name), &table);
}

}  // namespace kerndock::loader
