#include "loader/op_call.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/element_function.hpp"
#include "loader/signature.hpp"

namespace kerndock::loader {
namespace {

kerndock_dim3 abi_dim(const std::optional<Dim3>& dim) {
  return dim ? kerndock_dim3{dim->x, dim->y, dim->z} : kerndock_dim3{};
}

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// For an item of a list of outputs, returns the index of the same item of the first list of
/// inputs.
std::optional<size_t> matching_input(const Op& op, size_t output) {
  const std::vector<Arg>& declared = op.declared().args;
  const auto list =
      std::ranges::find_if(declared, [](const Arg& arg) { return arg.is_list && arg.is_read(); });
  if (list == declared.end() || !declared[op.args[output].declared].is_list) return std::nullopt;
  const auto first_item = [&](size_t argument) -> size_t {
    return std::ranges::lower_bound(op.args, argument, {}, &Arg::declared) - op.args.begin();
  };
  const size_t input = first_item(list->declared) + output - first_item(op.args[output].declared);
  if (input >= first_item(list->declared + 1)) return std::nullopt;
  return input;
}

/// Returns the shape that an output has unless the op's plan changes it.
Shape default_shape(const Op& op, std::span<const ArgumentBinding> given, size_t output) {
  if (const auto item = matching_input(op, output)) return given[*item].type->shape;
  const auto input = std::ranges::find_if(op.args, &Arg::is_read);
  if (input != op.args.end()) return given[input - op.args.begin()].type->shape;
  if (given[output].type) return given[output].type->shape;
  if (op.plan != nullptr) return {};
  throw input_error("{}: {} has no input to shape \"{}\" by; declare it under \"buffers\"",
                    given[output].place, op.full_name, given[output].buffer);
}

/// An output that exists keeps its shape, which may differ from the op's by axes of extent 1.
Shape fit_output(const Op& op, const ArgumentBinding& given, const Shape& planned, bool bounded) {
  const Shape& own = given.type->shape;
  if (without_ones(own) == without_ones(planned)) return bounded ? planned : own;
  if (given.may_reshape) return planned;
  throw input_error(
      "{}: \"{}\" is shaped {}, but {} gives {}; change its shape, or use a new buffer",
      given.place, given.buffer, to_string(own), op.full_name, to_string(planned));
}

std::string list_inputs(const Op& op, std::span<const ArgumentBinding> given) {
  std::vector<std::string> inputs;
  for (size_t index = 0; index < given.size(); ++index) {
    if (!op.args[index].is_read()) continue;
    inputs.push_back(fmt::format("{} is {}", op.args[index].name, to_string(*given[index].type)));
  }
  return inputs.empty() ? "" : " (" + join(inputs) + ")";
}

std::vector<int64_t> tunable_values(const Op& op, const std::map<std::string, int64_t>& chosen) {
  std::vector<int64_t> values;
  values.reserve(op.tunables.size());
  for (const Tunable& tunable : op.tunables) values.push_back(tunable.values[0]);
  for (const auto& [name, value] : chosen) {
    const auto found = std::ranges::find(op.tunables, name, &Tunable::name);
    if (found == op.tunables.end()) {
      throw input_error("{}: {}", op.full_name,
                        unknown_name("tunable", name, names_of(op.tunables)));
    }
    if (std::ranges::count(found->values, value) == 0) {
      throw input_error("{}: the tunable \"{}\" cannot be {}; it takes {}", op.full_name, name,
                        value, fmt::join(found->values, ", "));
    }
    values[found - op.tunables.begin()] = value;
  }
  return values;
}

}  // namespace

OpCall::OpCall(PluginPtr plugin, const Op& op, std::span<const ArgumentBinding> given,
               const LaunchRequest& launch, std::string_view place)
    : plugin_(std::move(plugin)),
      op_(op),
      variant_(choose_variant(op, given)),
      launch_(launch),
      slots_(op.args.size()),
      tunables_(at(place, [&] { return tunable_values(op, launch.tunables); })) {
  check_tensors(op, given);
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Arg& arg = op.args[index];
    Slot& slot = slots_[index];
    slot.type.dtype = arg.takes ? given[index].type->dtype : arg.dtypes[variant_];
    slot.arg = {sizeof slot.arg, to_abi(slot.type.dtype), nullptr, slot.shape.data()};
    pointers_.push_back(&slot.arg);
    if (arg.is_tensor()) {
      set_shape(index, arg.is_read() ? given[index].type->shape : default_shape(op, given, index));
    } else if (arg.is_text) {
      slot.text = parameter_text(op, arg, given[index]);
      slot.arg.text = slot.text.c_str();
    } else {
      slot.arg.value = parameter_value(op, arg, variant_, given[index]);
    }
  }
  group_items();
  plan(given, place);
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (op.args[index].is_strided) set_strides(index, {});
  }
}

void OpCall::group_items() {
  if (op_.expanded_from == nullptr) {
    declared_ = pointers_;
    return;
  }
  groups_.reserve(op_.declared().args.size());
  size_t next = 0;
  for (const Arg& arg : op_.declared().args) {
    const size_t first = next;
    while (next < slots_.size() && op_.args[next].declared == arg.declared) ++next;
    if (!arg.is_list && next > first) {
      declared_.push_back(pointers_[first]);
      continue;
    }
    Slot& group = groups_.emplace_back();
    group.arg = {sizeof group.arg, to_abi(arg.dtypes[variant_]), nullptr, group.shape.data()};
    group.arg.absent = arg.is_optional && next == first ? 1 : 0;
    group.arg.count = static_cast<uint32_t>(next - first);
    group.arg.items = pointers_.data() + first;
    declared_.push_back(&group.arg);
  }
}

void OpCall::set_strides(size_t arg, const Shape& strides) {
  Slot& slot = slots_[arg];
  const Shape planned(slot.shape.begin(), slot.shape.begin() + slot.arg.rank);
  slot.strides = dense_strides(planned);
  // An output's own shape may differ from the planned one by axes of extent 1.
  size_t own = 0;
  for (size_t axis = 0; axis < planned.size() && !strides.empty(); ++axis) {
    if (planned[axis] == 1) continue;
    while (slot.type.shape[own] == 1) ++own;
    slot.strides[axis] = strides[own];
    ++own;
  }
  slot.arg.strides = slot.strides.data();
}

void OpCall::set_shape(size_t arg, const Shape& shape) {
  Slot& slot = slots_[arg];
  slot.type.shape = shape;
  slot.arg.rank = std::ssize(shape);
  std::ranges::copy(shape, slot.shape.begin());
}

void OpCall::plan(std::span<const ArgumentBinding> given, std::string_view place) {
  try {
    CallFrame frame;
    describe(frame);
    if (op_.plan != nullptr) frame.invoke(op_.plan);
    halo_ = std::max<int64_t>(frame.halo, 0);
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}: {}{}", place, op_.full_name, error.what(),
                                          list_inputs(op_, given)));
  }

  bool any_output = false;
  bool any_element = false;
  for (size_t index = 0; index < slots_.size(); ++index) {
    const Arg& arg = op_.args[index];
    Slot& slot = slots_[index];
    if (arg.kind == ArgKind::out) {
      if (slot.arg.rank < (arg.bounded ? 1 : 0) || slot.arg.rank > KERNDOCK_MAX_RANK) {
        throw plugin_error("{}: the plan of {} gives {} the rank {}", place, op_.full_name,
                           arg.name, slot.arg.rank);
      }
      slot.type.shape.assign(slot.shape.begin(), slot.shape.begin() + slot.arg.rank);
      at(given[index].place, [&] { validate(slot.type); });
      if (given[index].type)
        slot.type.shape = fit_output(op_, given[index], slot.type.shape, arg.bounded);
    }
    any_output = any_output || arg.is_written();
    any_element = any_element || (arg.is_written() && slot.type.size() > 0);
  }
  has_work_ = any_element || !any_output;
  if (op_.elementwise) require_one_size(given, place);
}

/// check_tensors() has compared the inputs. An output can still differ, if the op's plan shapes it
/// or if there is no input to shape it by.
void OpCall::require_one_size(std::span<const ArgumentBinding> given,
                              std::string_view place) const {
  const bool has_input = std::ranges::any_of(op_.args, &Arg::is_read);
  const size_t first = std::ranges::find_if(op_.args, has_input ? &Arg::is_read : &Arg::is_tensor) -
                       op_.args.begin();
  for (size_t index = 0; index < slots_.size(); ++index) {
    if (op_.args[index].kind != ArgKind::out || type(index).size() == type(first).size()) continue;
    const Shape& own = type(index).shape;
    const Shape& wanted = type(first).shape;
    if (!has_input) throw shapes_differ(op_, given[index], own, given[first], wanted);
    throw plugin_error("{}: {} is elementwise, but its plan shapes {} as {}, where {} is {}", place,
                       op_.full_name, op_.args[index].name, to_string(own), op_.args[first].name,
                       to_string(wanted));
  }
}

void OpCall::describe(CallFrame& frame) const {
  frame.op = &op_;
  frame.variant = variant_;
  frame.args = declared_.data();
  frame.op_data = op_.data;
  frame.tunables = tunables_.data();
  frame.halo = halo_;
  frame.first_row = first_row_;
  frame.total_rows = total_rows_;
  frame.launch = {abi_dim(launch_.grid), abi_dim(launch_.block), launch_.shared.value_or(0)};
}

Amounts OpCall::amounts() const {
  CallFrame frame;
  describe(frame);
  for (size_t index = 0; index < slots_.size(); ++index) {
    const int ways = op_.args[index].kind == ArgKind::in_out ? 2 : 1;
    if (op_.args[index].is_tensor()) frame.bytes += ways * static_cast<double>(type(index).bytes());
  }
  if (op_.count_work == nullptr) return {frame.bytes};
  at(op_.full_name, [&] { frame.invoke(op_.count_work); });
  return {frame.bytes, frame.flops};
}

void OpCall::set_part(size_t first_row, size_t total_rows) {
  first_row_ = static_cast<int64_t>(first_row);
  total_rows_ = static_cast<int64_t>(total_rows);
}

void OpCall::warm_up(device::Stream& stream) {
  plugin_->on(stream).state(op_.declared(), stream);
  if (const fusion::Kernel* kernel = host_made_kernel(stream.device().info())) {
    kernel->load(stream.device());
  }
}

void OpCall::run(device::Stream& stream) {
  if (!has_work_) return;
  try {
    run_once(stream);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input || !drop_guesses()) throw;
    run_once(stream);
  }
}

bool OpCall::drop_guesses() {
  if (launch_.guessed_tunables.empty() && !launch_.is_block_guessed) return false;
  for (const std::string& name : std::exchange(launch_.guessed_tunables, {})) {
    launch_.tunables.erase(name);
  }
  if (std::exchange(launch_.is_block_guessed, false)) launch_.block.reset();
  tunables_ = tunable_values(op_, launch_.tunables);
  has_dropped_guesses_ = true;
  return true;
}

void OpCall::run_once(device::Stream& stream) {
  if (const fusion::Kernel* kernel = host_made_kernel(stream.device().info())) {
    return launch_host_made(*kernel, stream);
  }
  Attachment& attachment = plugin_->on(stream);
  // A capturable op keeps to the call's stream. Any other may count on CUDA's implicit order.
  if (op_.capturable) return enqueue(attachment, stream);
  stream.on_default_stream(
      [&](device::Stream& default_stream) { enqueue(attachment, default_stream); });
}

void OpCall::enqueue(Attachment& attachment, device::Stream& stream) {
  CallFrame frame(attachment, stream);
  describe(frame);
  frame.state = attachment.state(op_.declared(), stream);
  frame.invoke(op_.run);
  launch_read_ = frame.launch_read;
  preferred_block_ = frame.preferred_block;
}

void OpCall::run_reference() {
  if (!has_work_) return;
  CallFrame frame;
  describe(frame);
  frame.device_kind = KERNDOCK_DEVICE_CPU;
  frame.invoke(op_.reference);
}

std::vector<std::string> OpCall::ignored_launch_keys() const {
  const uint32_t read = launch_read_.value_or(~0U);
  std::vector<std::string> keys;
  if (launch_.grid && (read & KERNDOCK_READ_GRID) == 0) keys.emplace_back("grid");
  if (launch_.block && !launch_.is_block_guessed && (read & KERNDOCK_READ_BLOCK) == 0)
    keys.emplace_back("block");
  if (launch_.shared && (read & KERNDOCK_READ_SHARED) == 0) keys.emplace_back("shared");
  return keys;
}

std::optional<kerndock_dim3> OpCall::preferred_block() const {
  if ((launch_read_.value_or(0) & KERNDOCK_READ_BLOCK) == 0) return std::nullopt;
  return preferred_block_;
}

}  // namespace kerndock::loader
