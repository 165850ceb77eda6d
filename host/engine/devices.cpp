#include "engine/devices.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace kerndock::engine {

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
  return chosen_ = std::move(choice.devices);
}

std::vector<device::Device*> Devices::open(size_t streams) {
  const std::vector<device::Info>& infos = chosen();
  std::vector<device::Device*> devices;
  for (size_t index = 0; index < streams * infos.size(); ++index) {
    if (index == opened_.size()) {
      const device::Info& info = infos[index % infos.size()];
      observer_.activity("opening " + info.id());
      opened_.push_back(device::open(info, pool_));
    }
    devices.push_back(opened_[index].get());
  }
  devices[0]->activate();
  return devices;
}

bool Devices::is_spent() {
  return std::ranges::any_of(opened_, [](const auto& device) { return device->is_lost(); });
}

}  // namespace kerndock::engine
