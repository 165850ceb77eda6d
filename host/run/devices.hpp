#pragma once

#include "core/observer.hpp"
#include "device/device.hpp"

namespace kerndock::run {

/// The devices that a host runs jobs on, opened when they are first needed.
class Devices {
 public:
  /// `list` has the form that --device takes.
  Devices(std::string list, size_t local_rank, platform::ThreadPool& pool, const Observer& observer)
      : list_(std::move(list)), local_rank_(local_rank), pool_(pool), observer_(observer) {}

  /// Returns the devices that the list selects. This starts the driver, but opens no device.
  const std::vector<device::Info>& chosen();

  /// Opens the chosen devices, and leaves the first active. Returns the first stream of each, then
  /// the second of each, and so on.
  std::vector<device::Stream*> open(size_t streams_per_device = 1);

  /// Whether a device is lost. After a fault on a GPU, only a new process can use it again.
  bool is_spent();

 private:
  std::string list_;
  size_t local_rank_;
  platform::ThreadPool& pool_;
  const Observer& observer_;
  std::vector<device::Info> chosen_;
  std::vector<std::unique_ptr<device::Device>> opened_;
};

}  // namespace kerndock::run
