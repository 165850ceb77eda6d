#include "launch/launcher.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::launch {
namespace {

/// Tells a sanitizer that wants to know which memory a step is given, for as long as it lasts.
class WatchedOperands {
 public:
  WatchedOperands(device::Sanitizer& sanitizer, const BoundStep& bound,
                  BoundStep::Addresses addresses)
      : sanitizer_(sanitizer.watches_operands() ? &sanitizer : nullptr) {
    if (sanitizer_ == nullptr) return;
    std::vector<OperandMemory> operands;
    operands.reserve(bound.operands.size());
    for (const Operand& operand : bound.operands) {
      const size_t bytes = operand.has_gaps ? 0 : operand.type.bytes();
      operands.push_back({addresses[operands.size()], bytes, operand.written});
    }
    sanitizer_->set_operands(operands);
  }
  ~WatchedOperands() {
    if (sanitizer_ != nullptr) sanitizer_->set_operands({});
  }
  WatchedOperands(const WatchedOperands&) = delete;
  WatchedOperands& operator=(const WatchedOperands&) = delete;

 private:
  device::Sanitizer* sanitizer_;
};

}  // namespace

void require_reference(bool has_reference, std::string_view name) {
  if (has_reference) return;
  throw device_error("{} needs a GPU, and has no reference to stand in on emu", name);
}

bool needs_stand_in(const loader::Op& op, const device::Info& device) {
  if (device.can_run(op.gpu_only)) return false;
  require_reference(op.reference != nullptr, op.full_name);
  return true;
}

std::vector<std::string> ignored_launch_keys(const BoundStep& bound) {
  return bound.call() != nullptr ? bound.call()->ignored_launch_keys() : std::vector<std::string>();
}

bool has_dropped_guesses(const BoundStep& bound) {
  return bound.call() != nullptr && bound.call()->has_dropped_guesses();
}

bool Launcher::runs_reference(const device::Stream& stream, const BoundStep& bound) const {
  if (bound.call() == nullptr) return false;  // An eval is its own reference.
  if (options_.by_reference) return true;
  const device::Info& info = stream.device().info();
  if (info.kind != device::Kind::emu) return false;
  return needs_stand_in(bound.call()->op(), info);
}

int64_t* Launcher::extent_counter(size_t operand) const {
  return reinterpret_cast<int64_t*>(extents_.get()) + operand;
}

void Launcher::prepare(device::Stream& stream, BoundStep& bound) {
  if (!runs_reference(stream, bound)) bound.warm_up(stream);
  bound.set_fault_record(stream, faults_);
  const size_t bytes = bound.operands.size() * sizeof(int64_t);
  const bool has_room = device::size_of(extents_) >= bytes;
  if (!has_room && std::ranges::any_of(bound.operands, &Operand::bounded))
    extents_ = stream.allocate(bytes, {"extents", sizeof(int64_t)});
}

void Launcher::enqueue(device::Stream& stream, BoundStep& bound, BoundStep::Addresses addresses) {
  const bool by_reference = runs_reference(stream, bound);
  device::Device& device = stream.device();
  for (size_t index = 0; extents_ && index < bound.operands.size(); ++index) {
    if (!bound.operands[index].bounded) continue;
    auto* counter = reinterpret_cast<std::byte*>(extent_counter(index));
    stream.fill(counter, {&options_.extent_fill, 1}, sizeof(int64_t));
    if (by_reference) counter = device.on_host(counter);
    bound.set_extent_counter(index, reinterpret_cast<int64_t*>(counter));
  }
  if (!by_reference) {
    bound.set_fault_record(stream, faults_);
    const WatchedOperands watched(device.sanitizer(), bound, addresses);
    return bound.run(stream, addresses);
  }

  stream.synchronize();  // Host code cannot go into a graph, so this refuses a capture.
  std::vector<std::byte*> on_host;
  on_host.reserve(addresses.size());
  for (std::byte* address : addresses) on_host.push_back(device.on_host(address));
  bound.run_reference(on_host);
  // The sanitizer does not see what host code writes.
  for (size_t index = 0; index < bound.operands.size(); ++index) {
    const Operand& operand = bound.operands[index];
    if (operand.written && !operand.has_gaps)
      device.sanitizer().mark_defined(addresses[index], operand.type.bytes());
  }
}

int64_t Launcher::read_extent(const BoundStep& bound, size_t operand) const {
  const Operand& output = bound.operands[operand];
  if (output.type.size() == 0) return 0;  // The op may not have run at all.
  int64_t extent = 0;
  device::stream_of(extents_).device().download(extent_counter(operand), sizeof extent, &extent);
  if (extent >= 0 && extent <= output.type.shape[0]) return extent;
  throw device_error("it gives \"{}\" the extent {}, but planned at most {}", output.buffer, extent,
                     output.type.shape[0]);
}

}  // namespace kerndock::launch
