#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace kerndock::run {

/// The processes that run one job together, each on its share of the rows. They all go through the
/// same steps, and so make the same calls here in the same order.
struct Cluster {
  /// One for each rank.
  using Parcels = std::vector<std::string>;

  size_t rank = 0;
  size_t size = 1;
  /// Sends each rank its parcel, and gives what each has sent. Throws if another rank has failed.
  std::function<Parcels(Parcels)> exchange = [](const Parcels& parcels) { return parcels; };

  /// What each rank has to say.
  Parcels gather(const std::string& mine) const { return exchange(Parcels(size, mine)); }

  size_t least(size_t mine) const {
    for (const std::string& other : gather(std::to_string(mine)))
      mine = std::min<size_t>(mine, std::stoull(other));
    return mine;
  }
};

}  // namespace kerndock::run
