#pragma once

#include <mutex>

#include "engine/split/spread.hpp"

// Reading the elements that other ranks have computed.
namespace kerndock::engine {

/// Makes readable here the elements that `need(rank)` gives for this rank. All ranks call it alike.
/// `settle` is called first if anything has to move.
void borrow(Spread& value, const std::function<Range(size_t rank)>& need,
            const std::function<void()>& settle);

/// For an expression that all ranks evaluate alike: each read borrows.
SourcePtr shared_view(const SpreadPtr& value);

/// After the steps, rank 0 checks and writes the results, and the others lend it their elements.
class ResultExchange {
 public:
  explicit ResultExchange(const Cluster& cluster) : cluster_(cluster) {}

  /// On rank 0. Any thread may read the view.
  SourcePtr view(const std::string& buffer, const SpreadPtr& value);
  /// On rank 0. Returns only if no rank has failed.
  void finish() const { cluster_.gather({}); }

  /// On the other ranks, until rank 0 finishes.
  void lend(const Buffers& buffers) const;

 private:
  class View;

  const Cluster& cluster_;
  std::mutex mutex_;
};

}  // namespace kerndock::engine
