#include "launch/launcher.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::launch {

bool needs_stand_in(const loader::Op& op, const device::Info& device) {
  if (!op.gpu_only || device.kind != device::Kind::emu) return false;
  if (op.reference != nullptr) return true;
  throw device_error("{} needs a GPU, and has no reference to stand in on emu", op.full_name);
}

std::vector<std::string> ignored_launch_keys(const BoundStep& work) {
  return work.call() != nullptr ? work.call()->ignored_launch_keys() : std::vector<std::string>();
}

bool Launcher::runs_reference(const device::Stream& stream, const BoundStep& work) const {
  if (options_.by_reference) return true;
  const device::Info& info = stream.device().info();
  if (info.kind != device::Kind::emu || work.call() == nullptr) return false;
  return needs_stand_in(work.call()->op(), info);
}

int64_t* Launcher::extent_counter(size_t operand) const {
  return reinterpret_cast<int64_t*>(extents_.get()) + operand;
}

void Launcher::prepare(device::Stream& stream, BoundStep& work) {
  if (!runs_reference(stream, work)) work.warm_up(stream);
  const size_t bytes = work.operands.size() * sizeof(int64_t);
  const bool has_room = device::size_of(extents_) >= bytes;
  if (!has_room && std::ranges::any_of(work.operands, &Operand::bounded))
    extents_ = stream.allocate(bytes, {"extents", sizeof(int64_t)});
}

void Launcher::enqueue(device::Stream& stream, BoundStep& work, BoundStep::Addresses addresses) {
  for (size_t index = 0; extents_ && index < work.operands.size(); ++index) {
    if (!work.operands[index].bounded) continue;
    stream.fill(extent_counter(index), {&options_.extent_fill, 1}, sizeof(int64_t));
    work.set_extent_counter(index, extent_counter(index));
  }
  if (!runs_reference(stream, work)) return work.run(stream, addresses);

  stream.synchronize();  // Host code cannot go into a graph, so this refuses a capture.
  work.run_reference(addresses);
  // The sanitizer does not see what host code writes.
  for (size_t index = 0; index < work.operands.size(); ++index) {
    const Operand& operand = work.operands[index];
    if (operand.written)
      stream.device().sanitizer().mark_defined(addresses[index], operand.type.bytes());
  }
}

int64_t Launcher::read_extent(const BoundStep& work, size_t operand) const {
  const Operand& output = work.operands[operand];
  if (output.type.size() == 0) return 0;  // The op may not have run at all.
  int64_t extent = 0;
  device::stream_of(extents_).device().download(extent_counter(operand), sizeof extent, &extent);
  if (extent >= 0 && extent <= output.type.shape[0]) return extent;
  throw device_error("it gives \"{}\" the extent {}, but planned at most {}", output.buffer, extent,
                     output.type.shape[0]);
}

}  // namespace kerndock::launch
