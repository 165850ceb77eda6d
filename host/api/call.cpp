#include "api/call.hpp"

#include <algorithm>
#include <array>

#include "api/c_boundary.hpp"
#include "api/dense_copies.hpp"
#include "api/host_memory_launch.hpp"
#include "core/text.hpp"

namespace kerndock::api {
namespace {

loader::PluginPtr plugin_of(Host& host, std::string_view op) {
  const size_t dot = op.rfind('.');
  if (dot == op.npos)
    throw input_error("\"{}\" names no op; write PLUGIN.OP, as in vector.add", op);
  return host.with_plugins([&](Plugins& all) { return all.get(std::string(op.substr(0, dot))); });
}

template <class Convert>
std::optional<Dim3> requested(kerndock_dim3 dim, Convert convert) {
  if (dim.x == 0 && dim.y == 0 && dim.z == 0) return std::nullopt;
  return convert(std::array<int64_t, 3>{dim.x, std::max(dim.y, 1U), std::max(dim.z, 1U)});
}

}  // namespace

Call::Call(const HostPtr& host, std::string_view op)
    : Call(host, plugin_of(*host, op), op.substr(op.rfind('.') + 1)) {}

Call::Call(HostPtr host, loader::PluginPtr plugin, std::string_view op)
    : host_(std::move(host)),
      plugin_(std::move(plugin)),
      op_(plugin_->op(op)),
      arguments_(*plugin_, op_) {
  launcher_.emplace(*host_, op_);
}

Call::~Call() {
  guarded([&] {
    const device::ContextGuard guard(host_->device());
    launcher_.reset();
    stream_.reset();
    // The call may be the last user of a plugin that was replaced, which then unloads here.
    const auto turn = host_->turn();
    plan_.reset();
    plugin_.reset();
  });
}

void Call::bind(std::string_view name, const kerndock_tensor* tensor) {
  prepared_ = false;
  arguments_.bind(name, tensor, host_->device());
}

void Call::set(std::string_view name, const Number& value) {
  prepared_ = false;
  arguments_.set(name, value);
}

void Call::set_text(std::string_view name, std::string_view text) {
  prepared_ = false;
  arguments_.set_text(name, text);
}

void Call::set_length(std::string_view name, size_t length) {
  prepared_ = false;
  arguments_.set_length(name, length);
}

bool Call::is_tunable(std::string_view name) const {
  return std::ranges::count(op_.tunables, name, &loader::Tunable::name) > 0;
}

void Call::reset(std::string_view name) {
  if (is_tunable(name)) {
    if (launch_.tunables.erase(std::string(name)) > 0) discard_plan();
    return;
  }
  prepared_ = false;
  arguments_.reset(name);
}

void Call::discard_plan() {
  prepared_ = false;
  plan_.reset();
}

void Call::set_launch(const kerndock_launch* launch) {
  const kerndock_launch asked = launch != nullptr ? *launch : kerndock_launch{};
  const std::optional<Dim3> grid = requested(asked.grid, device::to_grid);
  const std::optional<Dim3> block = requested(asked.block, device::to_block);
  const auto shared = asked.shared != 0 ? std::optional<size_t>(asked.shared) : std::nullopt;
  if (grid == launch_.grid && block == launch_.block && shared == launch_.shared) return;
  launch_.grid = grid;
  launch_.block = block;
  launch_.shared = shared;
  discard_plan();
}

void Call::set_tunable(std::string_view name, int64_t value) {
  if (!is_tunable(name)) {
    throw input_error("{}: {}", op_.full_name,
                      unknown_name("tunable", name, names_of(op_.tunables)));
  }
  const auto [entry, added] = launch_.tunables.try_emplace(std::string(name), value);
  if (added || std::exchange(entry->second, value) != value) discard_plan();
}

void Call::set_flags(uint32_t flags) {
  check_flags(flags, KERNDOCK_TIMED | KERNDOCK_UNTUNED);
  if (((flags ^ flags_) & KERNDOCK_UNTUNED) != 0) discard_plan();
  if (flags != flags_) ++version_;
  flags_ = flags;
  launcher_->set_timed((flags & KERNDOCK_TIMED) != 0);
}

std::unique_ptr<launch::BoundOp> Call::make_plan(const loader::LaunchRequest& launch,
                                                 std::optional<int64_t> count) const {
  return std::make_unique<launch::BoundOp>(plugin_, arguments_.op(), arguments_.given(count),
                                           launch, "the arguments");
}

/// Returns null if the op refuses a configuration that was tuned for another size.
std::unique_ptr<launch::BoundOp> Call::make_tuned_plan(const Tunings::Answer& tuning) const {
  loader::LaunchRequest launch = launch_;
  launch::apply_config(tuning.config, op_, launch, tuning.is_guess);
  try {
    return make_plan(launch);
  } catch (const Error& error) {
    if (!tuning.is_guess || error.kind() != ErrorKind::input) throw;
    return nullptr;
  }
}

void Call::plan_anew() {
  std::unique_ptr<launch::BoundOp> plan = make_plan(launch_);
  std::optional<Tunings::Answer> best;
  if ((flags_ & KERNDOCK_UNTUNED) == 0 && !op_.is_bare_kernel) {
    best = host_->tunings().find(*plan->call(), host_->device().info(), host_->observer());
  }
  std::unique_ptr<launch::BoundOp> tuned = best ? make_tuned_plan(*best) : nullptr;
  const bool is_tuned = tuned != nullptr;
  if (is_tuned) plan = std::move(tuned);
  const device::ContextGuard guard(host_->device());
  {
    const auto turn = host_->sanitizer_turn();
    launcher_->prepare(*plan);
  }
  plan_ = std::move(plan);
  tuned_ = is_tuned;
  arguments_.keep();
}

void Call::prepare() {
  if (prepared_) return;
  arguments_.settle(host_->device().info().kind == device::Kind::emu);
  if (!plan_ || !arguments_.fit(*plan_->call())) plan_anew();
  const bool had_strides = std::exchange(has_strides_, false);
  bool needs_copies = false;
  on_device_ = true;
  addresses_.clear();
  for (size_t index = 0; index < arguments_.all().size(); ++index) {
    const loader::Arg& arg = arguments_.op().args[index];
    if (!arg.is_tensor()) continue;
    const Argument& argument = arguments_.all()[index];
    const View& view = argument.view;
    addresses_.push_back(view.data);
    if (!argument.bound || view.on_host || !view.has_memory) on_device_ = false;
    const bool is_strided = argument.bound && !view.is_dense();
    has_strides_ = has_strides_ || is_strided;
    needs_copies = needs_copies || argument.needs_copy;
    if (arg.is_strided && (is_strided || had_strides)) {
      plan_->set_strides(index, is_strided && !argument.needs_copy ? view.strides : Shape());
    }
  }
  is_direct_ = on_device_ && !needs_copies;
  if (on_device_ && needs_copies) {  // A capture would not allow the copier to be loaded.
    const device::ContextGuard guard(host_->device());
    const auto turn = host_->turn();
    host_->strided_copier();
  }
  prepared_ = true;
  ++version_;
}

std::optional<fusion::Graph> Call::graph(
    const std::function<std::string(const View&)>& name_of) const {
  const device::Info& device = host_->device().info();
  const bool has_own_launch = launch_.grid || launch_.block || launch_.shared;
  if (op_.elements.empty() || !is_direct_ || has_own_launch || launcher_->timed() ||
      host_->sanitizes() || !device.can_run(op_.gpu_only)) {
    return std::nullopt;
  }
  std::vector<std::string> names;
  for (const Argument& argument : arguments_.all()) {
    names.push_back(argument.bound ? name_of(argument.view) : "");
  }
  std::optional<fusion::Graph> graph = plan_->call()->graph(names);
  return graph && graph->target() <= device.capability ? graph : std::nullopt;
}

size_t Call::find_output(std::string_view name) {
  if (arguments_.op().find_arg(name) == nullptr) prepared_ = false;  // It is about to be present.
  const size_t index = arguments_.find(name);
  if (arguments_.op().args[index].is_written()) return index;
  throw input_error("\"{}\" is no output of {}", name, op_.full_name);
}

const TensorType& Call::output(std::string_view name) {
  const size_t index = find_output(name);
  prepare();
  return plan_->call()->type(index);
}

std::pair<std::map<std::string, int64_t>, bool> Call::configuration() {
  prepare();
  std::map<std::string, int64_t> values = plan_->call()->launch().tunables;
  for (const loader::Tunable& tunable : op_.tunables)
    values.emplace(tunable.name, tunable.values[0]);
  if (const std::optional<Dim3>& block = plan_->call()->launch().block) {
    const bool one_axis = block->count() == block->x;
    values[one_axis ? launch::block_name : launch::block_x_name] = block->x;
    if (!one_axis) values[launch::block_y_name] = block->y;
    if (block->z != 1) values["block_z"] = block->z;
  }
  return {values, tuned_ && !plan_->call()->has_dropped_guesses()};
}

device::Stream& Call::borrow_stream(void* handle) {
  if (!stream_ || handle != stream_handle_) {
    stream_ = host_->borrow_stream(handle);
    stream_handle_ = handle;
  }
  return *stream_;
}

void Call::launch(void* stream) {
  prepare();
  const device::ContextGuard guard(host_->device());
  device::Stream& borrowed = borrow_stream(stream);
  host_->checked(borrowed, op_.full_name, [&] {
    is_direct_ ? launcher_->enqueue(borrowed, *plan_, addresses_) : launch_with_copies(borrowed);
  });
}

void Call::launch_with_copies(device::Stream& stream) {
  arguments_.require_memory();
  std::optional<DenseCopies> copies;
  if (has_strides_) copies.emplace(*host_, stream, arguments_);
  const std::span<const Argument> arguments = copies ? copies->arguments() : arguments_.all();
  if (on_device_) {
    std::vector<std::byte*> addresses;
    for (const Argument& argument : arguments) {
      if (argument.bound) addresses.push_back(argument.view.data);
    }
    launcher_->enqueue(stream, *plan_, addresses);
  } else {
    HostMemoryLaunch(*host_, *launcher_, arguments, *plan_).run(stream, [&](int64_t count) {
      return make_plan(plan_->call()->launch(), count);
    });
  }
  if (copies) copies->write_back();
}

void Call::run(void* stream) {
  launch(stream);
  if (!on_device_ && !has_strides_) return;
  const device::ContextGuard guard(host_->device());
  at(op_.full_name, [&] { borrow_stream(stream).synchronize(); });
}

double Call::elapsed_milliseconds() {
  const device::ContextGuard guard(host_->device());
  return launcher_->elapsed_milliseconds();
}

int64_t Call::extent(std::string_view name) {
  const size_t index = find_output(name);
  if (!plan_ || &plan_->op() != &arguments_.op()) {
    throw input_error("{} has not been launched with these arguments", op_.full_name);
  }
  const device::ContextGuard guard(host_->device());
  return launcher_->extent(*plan_, index);
}

}  // namespace kerndock::api
