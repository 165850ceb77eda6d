#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "ptx/sanitize/knowledge.hpp"
#include "ptx/sanitize/shadow.hpp"
#include "ptx/sanitize/state.hpp"

namespace kerndock::ptx {

/// What the sanitizer keeps of global memory for one launch. Launches do not race with each other,
/// so none of it outlasts this one. Thread-safe.
class LaunchWatch {
 public:
  explicit LaunchWatch(Sanitizer::State& sanitizer_state)
      : state(sanitizer_state), turn_(state.memory_mutex) {}

  std::shared_ptr<Shadow> shadow_of(const std::shared_ptr<const Allocation>& allocation);

  /// For one thread's use.
  StampArena& new_arena();

  /// What a thread learns by reading an address with a volatile or atomic access.
  void publish(uint64_t address, const Knowledge& knowledge);
  Knowledge published_at(uint64_t address);

  Sanitizer::State& state;

 private:
  struct alignas(64) Board {
    std::mutex mutex;
    std::unordered_map<uint64_t, Knowledge> by_address;
  };

  Board& board_of(uint64_t address) { return boards_[address / 8 % boards_.size()]; }

  std::scoped_lock<std::mutex> turn_;
  std::mutex mutex_;
  std::unordered_map<const Allocation*, std::shared_ptr<Shadow>> shadows_;
  std::deque<StampArena> arenas_;
  std::array<Board, 31> boards_;
};

}  // namespace kerndock::ptx
