#pragma once

#include "steps/buffers.hpp"

namespace kerndock::measure {

/// Fills a buffer with 0xff bytes (NaN or -1), so that an earlier result in its memory cannot pass
/// for a new one.
void spoil(const steps::Buffer& buffer, device::Device& device);

/// Puts a declared buffer's initial contents on the device, unless they are already there. A buffer
/// with undefined contents is spoiled.
void place_for_reruns(steps::Buffer& buffer, const std::string& name, device::Device& device,
                      platform::ThreadPool& pool);

/// Returns a device copy of a buffer that is on the device.
device::Memory copy_of(const steps::Buffer& buffer, const std::string& name,
                       device::Device& device);

/// A job's buffers before some step, from which the remaining steps can run any number of times.
class Checkpoint {
 public:
  /// `written` names the buffers that the remaining steps may change.
  Checkpoint(steps::Buffers buffers, std::set<std::string> written, device::Device& device,
             platform::ThreadPool& pool);

  /// Runs `body` with `buffers` set to the checkpoint. They get copies of the written buffers, so
  /// that the originals survive, and borrow the memory of the others.
  void lend(steps::Buffers& buffers, const std::function<void()>& body);

 private:
  void hand_over(steps::Buffers& to);
  void take_back(steps::Buffers& from);

  steps::Buffers buffers_;
  std::set<std::string> written_;
  device::Device& device_;
};

}  // namespace kerndock::measure
