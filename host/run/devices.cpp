#include "run/devices.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::run {

const std::vector<device::Info>& Devices::chosen() {
  if (!chosen_.empty()) return chosen_;
  observer_.activity("starting the driver");
  device::Choice choice = device::choose(list_, local_rank_);
  if (!choice.remark.empty()) observer_.log(LogLevel::info, "running on emu: " + choice.remark);
  const device::Info& first = choice.devices[0];
  for (const device::Info& other : choice.devices) {
    // A module is compiled once, and a plugin's libraries tune themselves to the first device.
    if (other.kind == first.kind && other.capability == first.capability) continue;
    throw input_error("{} ({}) and {} ({}) cannot share a job; name devices of one architecture",
                      first.id(), first.name, other.id(), other.name);
  }
  chosen_ = std::move(choice.devices);
  return chosen_;
}

std::vector<device::Stream*> Devices::open(size_t streams_per_device) {
  const std::vector<device::Info>& infos = chosen();
  while (opened_.size() < infos.size()) {
    const device::Info& info = infos[opened_.size()];
    observer_.activity("opening " + info.id());
    opened_.push_back(device::open(info, pool_));
  }
  std::vector<device::Stream*> streams;
  for (size_t index = 0; index < streams_per_device; ++index) {
    for (const auto& device : opened_) {
      if (index >= device->stream_count()) device->activate();
      streams.push_back(&device->stream(index));
    }
  }
  opened_[0]->activate();
  return streams;
}

bool Devices::is_spent() {
  return std::ranges::any_of(opened_,
                             [](const auto& device) { return device->stream().is_lost(); });
}

}  // namespace kerndock::run
