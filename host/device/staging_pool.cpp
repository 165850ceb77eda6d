#include "device/staging_pool.hpp"

namespace kerndock::device {
namespace {

constexpr size_t most_slots = 32;

}  // namespace

std::byte* StagingPool::Slot::pinned(size_t bytes) {
  if (pinned_bytes_ < bytes) {
    pinned_ = stream_->device().allocate_pinned(bytes);
    pinned_bytes_ = bytes;
  }
  return static_cast<std::byte*>(pinned_.get());
}

std::byte* StagingPool::Slot::on_device(size_t bytes, const Label& label) {
  if (size_of(memory_) < bytes) memory_ = stream_->allocate(bytes, label);
  return memory_.get();
}

/// Waits until fewer than `most_slots` are busy. Returns an idle slot, or null if the caller is to
/// make a new one.
std::unique_ptr<StagingPool::Slot> StagingPool::take() {
  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_ < most_slots; });
  ++busy_;
  if (idle_.empty()) return nullptr;
  std::unique_ptr<Slot> slot = std::move(idle_.back());
  idle_.pop_back();
  return slot;
}

void StagingPool::give_back(std::unique_ptr<Slot> slot) {
  const std::scoped_lock lock(mutex_);
  if (slot) idle_.push_back(std::move(slot));
  --busy_;
  returned_.notify_one();
}

void StagingPool::with_slot(const std::function<void(Slot&)>& body) {
  std::unique_ptr<Slot> slot = take();
  try {
    if (!slot) slot = std::make_unique<Slot>(device_);
    body(*slot);
  } catch (...) {
    if (slot) slot->stream().is_lost();  // This waits for the copies that have begun.
    give_back(std::move(slot));
    throw;
  }
  give_back(std::move(slot));
}

}  // namespace kerndock::device
