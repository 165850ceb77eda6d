#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace kerndock::expr {

/// Room for each buffer's elements. Fresh memory would cost more in page faults than a sum does.
using Staging = std::vector<std::vector<std::byte>>;

/// The recently computed pages of fills that use one another.
///
/// A fill is never stored whole: its elements are computed when they are read. Without a cache, a
/// fill that two others use would be computed twice, and each further level of such fills would
/// double the time.
///
/// Each reading thread borrows a Workspace, which holds the pages that the thread used last. Its
/// capacity starts small, which is enough for fills that read neighbouring elements, however large
/// they are. It doubles whenever most of the work goes into pages that had been dropped too soon,
/// so no pattern of indexes takes exponential time. Threads share the pages that they hold.
class FillCache {
 public:
  /// The elements of a page. Pages are small, since in a chain of fills such as `v[i + 1]` each
  /// level needs one page more than the level that uses it.
  static constexpr size_t page_size = 1024;

  using Page = std::vector<std::byte>;

  struct Key {
    uint64_t fill;
    size_t page;
    bool operator==(const Key&) const = default;
  };

  struct Hash {
    size_t operator()(const Key& key) const noexcept { return key.fill * 1'000'003 + key.page; }
  };

  class Workspace {
   public:
    explicit Workspace(FillCache& cache) : cache_(cache) {}

    /// The page's elements, or null if no thread holds it. They last until the next call.
    const std::byte* find(const Key& key);

    /// Holds a page that has just been computed, and gives its elements as find() does.
    const std::byte* add(const Key& key, Page page);

    /// Makes room for a few pages of each fill in a chain.
    void reserve_for(size_t fills) { capacity_ = std::max(capacity_, 16 * fills); }

    /// Counts elements that the thread has delivered. A page that is computed again after many of
    /// those is part of a new pass over the array, and no sign that the capacity is too small.
    void count_delivered(size_t elements);

    Staging staging;

   private:
    using Held = std::list<std::pair<Key, std::shared_ptr<const Page>>>;

    const std::byte* hold(const Key& key, std::shared_ptr<const Page> page);
    void restart_counts();

    FillCache& cache_;
    Held held_;  // the page that was used last comes first
    std::unordered_map<Key, Held::iterator, Hash> places_;
    size_t capacity_ = 2048;  // in pages
    std::unordered_set<Key, Hash> computed_;
    size_t recomputed_ = 0;
    size_t delivered_ = 0;
  };

  std::unique_ptr<Workspace> borrow();
  void give_back(std::unique_ptr<Workspace> workspace);

 private:
  /// A part of the index of all the pages that any workspace holds.
  struct Shard {
    std::mutex mutex;
    std::unordered_map<Key, std::weak_ptr<const Page>, Hash> pages;
  };

  Shard& shard_of(const Key& key) { return shards_[Hash()(key) % shards_.size()]; }

  std::array<Shard, 7> shards_;
  std::mutex mutex_;  // guards idle_
  std::vector<std::unique_ptr<Workspace>> idle_;
};

}  // namespace kerndock::expr
