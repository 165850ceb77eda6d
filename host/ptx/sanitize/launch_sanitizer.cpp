#include "ptx/sanitize/launch_sanitizer.hpp"

#include "ptx/sanitize/block_sanitizer.hpp"

namespace kerndock::ptx {

std::unique_ptr<BlockObserver> LaunchSanitizer::observe(Block& block) {
  return std::make_unique<BlockSanitizer>(*this, block);
}

std::shared_ptr<ShadowMemory> LaunchSanitizer::shadow_of(
    const std::shared_ptr<const Allocation>& allocation) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<ShadowMemory>& shadow = shadows_[allocation.get()];
  if (!shadow) shadow = std::make_shared<ShadowMemory>(allocation->bytes, allocation);
  return shadow;
}

RecordArena& LaunchSanitizer::new_arena() {
  const std::scoped_lock lock(mutex_);
  return arenas_.emplace_back();
}

void LaunchSanitizer::publish(uint64_t address, const VectorClock& clock) {
  Shard& shard = shard_of(address);
  const std::scoped_lock lock(shard.mutex);
  shard.by_address[address].join(clock);
}

VectorClock LaunchSanitizer::published_at(uint64_t address) {
  Shard& shard = shard_of(address);
  const std::scoped_lock lock(shard.mutex);
  const auto found = shard.by_address.find(address);
  return found == shard.by_address.end() ? VectorClock() : found->second;
}

}  // namespace kerndock::ptx
