#include "ptx/sanitize/launch_watch.hpp"

namespace kerndock::ptx {

std::shared_ptr<Shadow> LaunchWatch::shadow_of(
    const std::shared_ptr<const Allocation>& allocation) {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<Shadow>& shadow = shadows_[allocation.get()];
  if (!shadow) shadow = std::make_shared<Shadow>(allocation->bytes, allocation);
  return shadow;
}

StampArena& LaunchWatch::new_arena() {
  const std::scoped_lock lock(mutex_);
  return arenas_.emplace_back();
}

void LaunchWatch::publish(uint64_t address, const Knowledge& knowledge) {
  Board& board = board_of(address);
  const std::scoped_lock lock(board.mutex);
  board.by_address[address].join(knowledge);
}

Knowledge LaunchWatch::published_at(uint64_t address) {
  Board& board = board_of(address);
  const std::scoped_lock lock(board.mutex);
  const auto found = board.by_address.find(address);
  return found == board.by_address.end() ? Knowledge() : found->second;
}

}  // namespace kerndock::ptx
