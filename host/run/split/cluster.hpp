#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace kerndock::run {

/// The processes (ranks) that run one job together, each on its share of the rows. All ranks go
/// through the same steps, so they make the same calls on their Cluster in the same order. The
/// default is a single rank.
struct Cluster {
  /// One message for each rank, indexed by rank.
  using Parcels = std::vector<std::string>;

  size_t rank = 0;
  size_t size = 1;
  /// Sends each rank its parcel, and returns the parcel that each rank sent to this one. Throws if
  /// another rank has failed.
  std::function<Parcels(Parcels)> exchange = [](const Parcels& parcels) { return parcels; };

  /// Sends `mine` to every rank, and returns what each rank sent.
  Parcels gather(const std::string& mine) const { return exchange(Parcels(size, mine)); }

  /// Returns the smallest of the values that the ranks pass.
  size_t least(size_t mine) const {
    for (const std::string& other : gather(std::to_string(mine)))
      mine = std::min<size_t>(mine, std::stoull(other));
    return mine;
  }
};

}  // namespace kerndock::run
