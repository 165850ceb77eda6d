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

struct Sanitizer::State {
  /// Drops a finding whose kind and line are there already.
  void add(Finding finding);

  std::mutex memory_mutex;  // a launch holds it throughout, as it points into `definedness`
  Definedness definedness;
  std::mutex findings_mutex;
  std::vector<Finding> findings;
};

/// What the sanitizer keeps of global memory for one launch. Launches do not race with each other,
/// so none of it outlasts this one. Thread-safe.
class LaunchSanitizer final : public LaunchObserver {
 public:
  explicit LaunchSanitizer(Sanitizer::State& sanitizer_state)
      : state(sanitizer_state), definedness_lock_(state.memory_mutex) {}

  std::unique_ptr<BlockObserver> observe(Block& block) override;

  std::shared_ptr<ShadowMemory> shadow_of(const std::shared_ptr<const Allocation>& allocation);

  /// For one thread's use.
  RecordArena& new_arena();

  /// What a thread learns by reading an address with a volatile or atomic access.
  void publish(uint64_t address, const VectorClock& clock);
  VectorClock published_at(uint64_t address);

  Sanitizer::State& state;

 private:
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

/// Passes findings on, and remembers their lines so that no message is made twice.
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
