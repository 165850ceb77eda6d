#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "ptx/code/program.hpp"
#include "ptx/run/observer.hpp"
#include "ptx/sanitize/definedness.hpp"
#include "ptx/sanitize/shadow_memory.hpp"
#include "ptx/sanitize/vector_clock.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::ptx {

/// What a Sanitizer keeps from one launch to the next.
struct Sanitizer::State {
  /// Adds a finding, unless one of the same kind is already there for that line.
  void add(Finding finding);

  std::mutex memory_mutex;  // a launch holds it throughout, as it points into `definedness`
  Definedness definedness;
  std::mutex findings_mutex;
  std::vector<Finding> findings;
};

/// The observer of a sanitized launch. It holds what the blocks share: the shadow memory of global
/// allocations, and the vector clocks that they publish. Launches do not race with each other, so
/// none of this outlasts the launch. It is thread-safe.
class LaunchSanitizer final : public LaunchObserver {
 public:
  explicit LaunchSanitizer(Sanitizer::State& sanitizer_state)
      : state(sanitizer_state), definedness_lock_(state.memory_mutex) {}

  std::unique_ptr<BlockObserver> observe(Block& block) override;

  std::shared_ptr<ShadowMemory> shadow_of(const std::shared_ptr<const Allocation>& allocation);

  /// Returns an arena for the use of one host thread.
  RecordArena& new_arena();

  /// These write and read the clock that a volatile or atomic read of `address` acquires.
  void publish(uint64_t address, const VectorClock& clock);
  VectorClock published_at(uint64_t address);

  Sanitizer::State& state;

 private:
  /// The published clocks are spread over several locks, so that blocks seldom wait for each other.
  struct alignas(64) Shard {
    std::mutex mutex;
    std::unordered_map<uint64_t, VectorClock> by_address;
  };

  Shard& shard_of(uint64_t address) { return shards_[address / 8 % shards_.size()]; }

  std::scoped_lock<std::mutex> definedness_lock_;
  std::mutex mutex_;
  std::unordered_map<const Allocation*, std::shared_ptr<ShadowMemory>> shadows_;
  std::deque<RecordArena> arenas_;
  std::array<Shard, 31> shards_;
};

/// Passes one block's findings to the Sanitizer. It remembers their kinds and lines, so that a
/// caller can ask `wants` and avoid formatting the same message again.
class FindingReporter {
 public:
  FindingReporter(Sanitizer::State& state, const Program& program)
      : state_(state), program_(program), reported_(program.locations.size()) {}

  bool wants(FindingKind kind, uint32_t location) const {
    return (reported_[location] & bit(kind)) == 0;
  }

  void report(FindingKind kind, uint32_t location, std::string message) {
    reported_[location] |= bit(kind);
    const SourceLocation& place = program_.locations[location];
    state_.add({kind, place.file, place.line, std::move(message)});
  }

 private:
  static uint8_t bit(FindingKind kind) { return 1 << static_cast<int>(kind); }

  Sanitizer::State& state_;
  const Program& program_;
  std::vector<uint8_t> reported_;
};

}  // namespace kerndock::ptx
