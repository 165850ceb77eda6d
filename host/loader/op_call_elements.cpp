// The part of OpCall that concerns an op's function for one element.

#include "loader/element_function.hpp"
#include "loader/op_call.hpp"
#include "ptx/module.hpp"

namespace kerndock::loader {

const fusion::Element* OpCall::element() const {
  return op_.elements.empty() ? nullptr : op_.elements[variant_]->element().get();
}

std::optional<fusion::Graph> OpCall::graph(std::span<const std::string> buffers) const {
  using Kind = fusion::Node::Kind;
  if (element() == nullptr || !element()->obstacle.empty()) return std::nullopt;
  const size_t first_output = std::ranges::find_if(op_.args, &Arg::is_written) - op_.args.begin();
  fusion::Graph graph(type(first_output).shape);
  fusion::Node call{.kind = Kind::call, .element = op_.elements[variant_]->element()};
  for (size_t index = 0; index < op_.args.size(); ++index) {
    const Arg& arg = op_.args[index];
    const DType dtype = type(index).dtype;
    size_t node = 0;
    if (arg.kind == ArgKind::param) {
      node = graph.add(
          {.kind = Kind::parameter, .dtype = dtype, .bits = fusion::bits_of(value(index), dtype)});
    } else if (arg.kind == ArgKind::out) {
      node = graph.result(dtype, *element());
    } else {
      node = graph.load(buffers[index], type(index));
      if (arg.kind == ArgKind::in_out) node = graph.add({Kind::result, dtype, {node}});
    }
    call.operands.push_back(node);
  }
  for (size_t index = 0; index < op_.args.size(); ++index) {
    if (op_.args[index].is_written())
      graph.store(buffers[index], type(index), call.operands[index]);
  }
  graph.add(std::move(call));
  return graph.fits_kernel() ? std::optional(std::move(graph)) : std::nullopt;
}

/// Where the plugin's own kernel might round otherwise than a fused one, the host's serves for the
/// op alone too. That is what makes fused and unfused results equal bit for bit.
const fusion::Kernel* OpCall::host_made_kernel(const device::Info& device) {
  const fusion::Element* const function = element();
  if (function == nullptr) return nullptr;
  const bool fits_device =
      function->target <= (device.adapts ? ptx::newest_capability : device.capability);
  // emu merges no product with a sum, and only the plugin's own kernel has line information.
  const bool may_round_otherwise = function->may_contract && device.kind != device::Kind::emu;
  const bool is_preferred = may_round_otherwise || prefers_element_function_;
  if (op_.run != nullptr && !(is_preferred && fits_device)) return nullptr;
  if (!fits_device) {
    throw plugin_error("its element function is PTX for compute_{}, and {} is sm_{}",
                       function->target, device.id(), device.capability);
  }
  if (host_made_kernel_) return host_made_kernel_.get();

  std::vector<std::string> names;
  names.reserve(op_.args.size());
  for (const Arg& arg : op_.args) names.push_back(arg.name);
  std::optional<fusion::Graph> computed = graph(names);
  if (!computed && op_.run != nullptr) return nullptr;
  if (!computed) {
    throw plugin_error("it has no run function, and its element function cannot serve as one: {}",
                       function->obstacle.empty() ? "it has too many arguments for one kernel"
                                                  : function->obstacle);
  }
  host_made_kernel_ = std::make_unique<fusion::Kernel>(*std::move(computed),
                                                       op_.elements[variant_]->kept_kernels());
  return host_made_kernel_.get();
}

void OpCall::launch_host_made(const fusion::Kernel& kernel, device::Stream& stream) {
  std::vector<std::byte*> addresses;
  for (const auto has_access : {&Arg::is_read, &Arg::is_written}) {
    for (size_t index = 0; index < op_.args.size(); ++index) {
      if (!(op_.args[index].*has_access)()) continue;
      addresses.push_back(static_cast<std::byte*>(slots_[index].arg.data));
    }
  }
  kernel.launch(stream, {.addresses = addresses,
                         .count = kernel.graph().size(),
                         .block = launch_.block ? launch_.block->count() : 0,
                         .grid = launch_.grid ? launch_.grid->count() : 0});
  launch_read_ = KERNDOCK_READ_GRID | KERNDOCK_READ_BLOCK;
  preferred_block_ = {fusion::Kernel::preferred_block, 1, 1};
}

}  // namespace kerndock::loader
