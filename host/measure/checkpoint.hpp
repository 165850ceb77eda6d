#pragma once

#include "steps/buffers.hpp"

namespace kerndock::measure {

/// Fills a buffer with NaN or -1, so that an earlier result in its memory cannot pass for a new
/// one.
void spoil(const steps::Buffer& buffer, device::Device& device);

/// Puts a declared buffer's contents on the device, unless they are there. Undefined ones are
/// spoiled.
void place_for_reruns(steps::Buffer& buffer, const std::string& name, device::Device& device,
                      platform::ThreadPool& pool);

/// Of a buffer that is on the device.
device::Memory copy_of(const steps::Buffer& buffer, const std::string& name,
                       device::Device& device);

/// A job's buffers before some step, from which the rest can run any number of times.
class Checkpoint {
 public:
  /// `written` are the buffers that the rest may change.
  Checkpoint(steps::Buffers buffers, std::set<std::string> written, device::Device& device,
             platform::ThreadPool& pool);

  /// Calls `body` while `buffers` have copies of what may change, and the rest on loan.
  void lend(steps::Buffers& buffers, const std::function<void()>& body);

 private:
  void hand_over(steps::Buffers& to);
  void take_back(steps::Buffers& from);

  steps::Buffers buffers_;
  std::set<std::string> written_;
  device::Device& device_;
};

}  // namespace kerndock::measure
