#include "measure/checkpoint.hpp"

#include <array>

#include "run/step_stream.hpp"

namespace kerndock::measure {

void spoil(const steps::Buffer& buffer, device::Device& device) {
  device.stream().fill(buffer.memory.get(), std::array{std::byte{0xff}}, buffer.type.bytes());
}

void place_for_reruns(steps::Buffer& buffer, const std::string& name, device::Device& device,
                      platform::ThreadPool& pool) {
  if (buffer.is_placed() || !buffer.initial) return;
  run::place(buffer, name, device.stream(), pool);
  if (buffer.initial->kind == steps::InitialBuffer::Kind::undefined) spoil(buffer, device);
}

device::Memory copy_of(const steps::Buffer& buffer, const std::string& name,
                       device::Device& device) {
  device::Memory copy = buffer.room_on(device.stream(), name);
  device.stream().copy(copy.get(), buffer.memory.get(), buffer.type.bytes());
  return copy;
}

Checkpoint::Checkpoint(steps::Buffers buffers, std::set<std::string> written,
                       device::Device& device, platform::ThreadPool& pool)
    : buffers_(std::move(buffers)), written_(std::move(written)), device_(device) {
  for (const std::string& name : written_) {
    const steps::Buffer* buffer = buffers_.find(name);
    // A constant is filled in again faster than it is copied.
    if (buffer != nullptr && buffer->initial &&
        buffer->initial->kind != steps::InitialBuffer::Kind::constant) {
      place_for_reruns(buffers_.get(name, {}), name, device, pool);
    }
  }
}

void Checkpoint::lend(steps::Buffers& buffers, const std::function<void()>& body) {
  try {
    hand_over(buffers);
    body();
  } catch (...) {
    take_back(buffers);
    throw;
  }
  take_back(buffers);
}

void Checkpoint::hand_over(steps::Buffers& to) {
  for (const std::string& name : buffers_.names()) {
    steps::Buffer& kept = buffers_.get(name, {});
    steps::Buffer& lent = to.set_type(name, kept.type);
    lent.initial = kept.initial;
    lent.declared = kept.declared;
    lent.provisional = kept.provisional;
    if (!kept.memory) continue;
    lent.memory = written_.contains(name) ? copy_of(kept, name, device_) : std::move(kept.memory);
  }
}

void Checkpoint::take_back(steps::Buffers& from) {
  for (const std::string& name : buffers_.names()) {
    if (written_.contains(name) || from.find(name) == nullptr || !from.find(name)->memory) continue;
    buffers_.get(name, {}).memory = std::move(from.get(name, {}).memory);
  }
}

}  // namespace kerndock::measure
