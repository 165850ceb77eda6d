#include "ptx/run/cluster.hpp"

#include <cstring>

#include "core/text.hpp"
#include "ptx/run/mbarrier.hpp"

namespace kerndock::ptx {
namespace {

/// A wait for an arrival may have a time limit of its own, so a stuck cluster gets this long.
constexpr std::chrono::seconds patience{2};
constexpr size_t most_waits_named = 4;

std::byte* word_of(Block& block, const FailedWait& wait) {
  const Region* region = block.regions.find(wait.mbarrier, 8);
  return region != nullptr && region->host != nullptr
             ? region->host + (wait.mbarrier - region->start)
             : nullptr;
}

Mbarrier state_at(const std::byte* word) {
  uint64_t bits = 0;
  if (word != nullptr) std::memcpy(&bits, word, sizeof bits);
  return Mbarrier::from(bits);
}

std::string describe_wait(Block& block, const FailedWait& wait) {
  const std::string start = fmt::format("{} waits at {} for", block.describe_thread(wait.thread),
                                        block.describe_location(wait.location));
  if (wait.mbarrier == 0) return fmt::format("{} {}", start, wait.subject);
  const Mbarrier state = state_at(word_of(block, wait));
  std::vector<std::string> lacks;
  if (state.pending > 0) lacks.push_back("needs " + plural(state.pending, "more arrival"));
  if (state.bytes > 0)
    lacks.push_back(
        fmt::format("expects {} that no copy brings", plural(state.bytes, "more byte")));
  if (state.bytes < 0)
    lacks.push_back(fmt::format("has got {} more than it expects", plural(-state.bytes, "byte")));
  if (lacks.empty()) lacks.emplace_back("was never initialised");
  return fmt::format("{} the mbarrier at {}, whose phase of parity {:d} {}", start,
                     block.regions.describe(wait.mbarrier, 8), state.parity, join(lacks, " and "));
}

/// If an mbarrier waits only for bytes, has the sanitizer report that and completes its phase, so
/// that the run can go on. Without a sanitizer it throws.
bool mend_byte_count(Block& waiter, const FailedWait& wait) {
  std::byte* const word = word_of(waiter, wait);
  Mbarrier state = state_at(word);
  if (state.pending != 0 || state.bytes == 0) return false;
  const std::string problem = "a wrong byte count: " + describe_wait(waiter, wait);
  if (!waiter.observer || !waiter.observer->on_wrong_byte_count(wait, problem)) {
    throw device_error("deadlock from {}", problem);
  }
  state.update(0, -state.bytes);
  const uint64_t completed = state.word();
  std::memcpy(word, &completed, sizeof completed);
  return true;
}

}  // namespace

Cluster::Cluster(Grid& grid) : grid_(grid), arrived_(grid.cluster_extents().count()) {
  for (uint32_t rank = 0; rank < arrived_.size(); ++rank) {
    schedulers_.push_back(std::make_unique<Scheduler>(grid, *this, rank));
  }
  if (!grid.program.uses_other_blocks) return;
  for (const auto& scheduler : schedulers_) {
    for (const auto& other : schedulers_) scheduler->block().regions.map_block(other->block());
  }
}

void Cluster::start(uint64_t cluster_number) {
  number_ = cluster_number;
  stuck_since_.reset();
  if (size() == 1) {
    arrived_[0] = {};
    return schedulers_[0]->start(number_);
  }
  const Dim3& blocks = grid_.launch.grid;
  const Dim3 extents = grid_.cluster_extents();
  const Dim3 own =
      coordinates(number_, {blocks.x / extents.x, blocks.y / extents.y, blocks.z / extents.z});
  for (uint32_t rank = 0; rank < size(); ++rank) {
    const Dim3 within = coordinates(rank, extents);
    const uint64_t row =
        (uint64_t{own.z} * extents.z + within.z) * blocks.y + own.y * extents.y + within.y;
    arrived_[rank] = {};
    schedulers_[rank]->start(row * blocks.x + own.x * extents.x + within.x);
  }
}

BlockStatus Cluster::run() {
  BlockStatus status = BlockStatus::finished;
  bool has_one_ended = false;
  for (const auto& scheduler : schedulers_) {
    if (scheduler->block().alive.empty()) continue;
    const BlockStatus own = scheduler->run();
    has_one_ended |= own == BlockStatus::finished;
    status = std::max(status, own);
  }
  if (status == BlockStatus::finished) return status;
  if (status == BlockStatus::stuck && !has_one_ended) {
    handle_deadlock();
    return BlockStatus::running;
  }
  stuck_since_.reset();
  return has_one_ended ? BlockStatus::running : status;
}

void Cluster::handle_deadlock() {
  std::vector<std::pair<Block*, const FailedWait*>> waits;
  for (size_t rank = 0; rank < size(); ++rank) {
    if (block(rank).alive.empty()) continue;
    for (const FailedWait& wait : block(rank).failed_waits) waits.emplace_back(&block(rank), &wait);
  }
  // A loop that tests an mbarrier may give up after a while, and then there is no deadlock.
  const bool may_give_up = !has_mended_count_ && std::ranges::any_of(waits, [](const auto& wait) {
    return wait.second->mbarrier != 0;
  });
  const auto now = std::chrono::steady_clock::now();
  if (!stuck_since_) stuck_since_ = now;
  if (may_give_up && now - *stuck_since_ < patience) return;

  std::vector<std::string> descriptions;
  for (const auto& [waiter, wait] : waits) {
    if (wait->mbarrier != 0 && mend_byte_count(*waiter, *wait)) {
      has_mended_count_ = true;
      return;
    }
    if (descriptions.size() < most_waits_named)
      descriptions.push_back(describe_wait(*waiter, *wait));
  }
  throw device_error("deadlock: every thread of a {} is waiting; {}",
                     size() > 1 ? "cluster" : "block", join(descriptions, "; "));
}

void Cluster::arrive(Block& block, const LaneSet& lanes) {
  arrived_[block.rank].add(lanes);
  block.progressed = true;
  if (block.observer) block.observer->on_cluster_arrival(lanes);
  open_if_complete();
}

LaneSet Cluster::let_pass(Block& block, const LaneSet& lanes) {
  const LaneSet& arrived = arrived_[block.rank];
  if (!arrived.empty()) open_if_complete();  // The others may have ended instead of arriving.
  // Threads that wait at one instruction may have arrived before and after the barrier last opened.
  LaneSet passing = lanes;
  passing.remove(arrived);
  if (block.observer && !passing.empty()) block.observer->on_cluster_wait(passing);
  return passing;
}

void Cluster::open_if_complete() {
  for (size_t rank = 0; rank < size(); ++rank) {
    LaneSet missing = block(rank).alive;
    missing.remove(arrived_[rank]);
    if (!missing.empty()) return;
  }
  std::ranges::fill(arrived_, LaneSet());
  for (size_t rank = 0; rank < size(); ++rank) block(rank).progressed = true;
  if (block(0).observer) block(0).observer->on_cluster_barrier_open();
}

}  // namespace kerndock::ptx
