#include "api/call.hpp"

#include <algorithm>
#include <array>

#include "api/c_boundary.hpp"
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

Call::Call(HostPtr host, std::string_view op)
    : host_(std::move(host)),
      plugin_(plugin_of(*host_, op)),
      op_(plugin_->op(op.substr(op.rfind('.') + 1))),
      arguments_(op_) {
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

bool Call::is_tunable(std::string_view name) const {
  return std::ranges::count(op_.tunables, name, &loader::Tunable::name) > 0;
}

void Call::reset(std::string_view name) {
  if (is_tunable(name)) {
    if (launch_.tunables.erase(std::string(name)) > 0) discard_plan();
    return;
  }
  prepared_ = false;
  arguments_.set(name, std::nullopt);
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
  flags_ = flags;
  launcher_->set_timed((flags & KERNDOCK_TIMED) != 0);
}

std::unique_ptr<launch::BoundOp> Call::make_plan(const loader::LaunchRequest& launch,
                                                 std::optional<int64_t> count) const {
  return std::make_unique<launch::BoundOp>(plugin_, op_, arguments_.given(count), launch,
                                           "the arguments");
}

void Call::plan_anew() {
  std::unique_ptr<launch::BoundOp> plan = make_plan(launch_);
  std::optional<Config> best;
  if ((flags_ & KERNDOCK_UNTUNED) == 0) {
    best = host_->tunings().find(*plan->call(), host_->device().info(), host_->observer());
  }
  if (best) {
    loader::LaunchRequest launch = launch_;
    launch::apply_config(*best, op_, launch);
    plan = make_plan(launch);
  }
  const device::ContextGuard guard(host_->device());
  launcher_->prepare(*plan);
  plan_ = std::move(plan);
  tuned_ = best.has_value();
  arguments_.keep();
}

void Call::prepare() {
  if (prepared_) return;
  arguments_.settle();
  if (!plan_ || !arguments_.fit(*plan_->call())) plan_anew();
  on_device_ = true;
  addresses_.clear();
  for (size_t index = 0; index < op_.args.size(); ++index) {
    if (!op_.args[index].is_tensor()) continue;
    const Arguments::Argument& argument = arguments_[index];
    addresses_.push_back(argument.view.data);
    if (!argument.bound || argument.view.on_host) on_device_ = false;
  }
  prepared_ = true;
}

size_t Call::find_output(std::string_view name) const {
  const size_t index = arguments_.find(name);
  if (op_.args[index].is_written()) return index;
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
  return {values, tuned_};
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
  if (on_device_) return launcher_->enqueue(borrow_stream(stream), *plan_, addresses_);
  arguments_.require_outputs();
  HostMemoryLaunch(*host_, *launcher_, arguments_, *plan_)
      .run(borrow_stream(stream),
           [&](int64_t count) { return make_plan(plan_->call()->launch(), count); });
}

void Call::run(void* stream) {
  launch(stream);
  if (!on_device_) return;
  const device::ContextGuard guard(host_->device());
  at(op_.full_name, [&] { borrow_stream(stream).synchronize(); });
}

double Call::elapsed_milliseconds() {
  const device::ContextGuard guard(host_->device());
  return launcher_->elapsed_milliseconds();
}

int64_t Call::extent(std::string_view name) {
  const size_t index = find_output(name);
  if (!plan_) throw input_error("{} has not been launched with these arguments", op_.full_name);
  const device::ContextGuard guard(host_->device());
  return launcher_->extent(*plan_, index);
}

}  // namespace kerndock::api
