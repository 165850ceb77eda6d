#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "job/space.hpp"

// The search is Bayesian optimisation in batches.
//
// 1. The first 16 configurations are drawn at random.
// 2. The results so far are scored by rank, and a Gaussian process (surrogate.hpp) is fitted to
//    them. It takes two configurations to be alike if they agree in the features (features.hpp)
//    that have mattered so far, such as a parameter's value or the product of two parameters.
// 3. A space may have millions of configurations, so a Sampler draws a shortlist of some hundreds:
//    neighbours of the best, crossings of good ones, and random ones.
// 4. Each slot of the next batch takes the entry with the highest upper confidence bound, which is
//    its predicted score plus a multiple of the uncertainty. The multiple differs from slot to
//    slot, so some slots refine the best region and others explore. Then it goes back to step 2.
//
// For example, suppose that the fast results all have TILE=4, with BLOCK anywhere from 64 to 512.
// The process learns that TILE matters and BLOCK hardly does. The cautious slots then try TILE=4
// with other parameters changed, and the bold ones try TILE=16, of which nothing is known yet.
namespace kerndock::tuning {

/// Chooses which configurations to try. What it proposes depends only on the space, the seed and
/// the results that it was told, on every platform; so a run resumes by going through its earlier
/// results again. The space must outlive it.
class Search {
 public:
  Search(const job::Space& space, uint64_t seed);
  ~Search();
  Search(const Search&) = delete;
  Search& operator=(const Search&) = delete;

  /// Returns indexes into the space, to be compiled side by side. None is ever given twice, and the
  /// batch is empty once all have been. The strategy fixes the batch's size. If `at_most` cuts it
  /// short, the next call gives the rest, so a smaller budget tries a prefix of what a larger one
  /// does.
  std::vector<size_t> next_batch(size_t at_most);

  /// Records the time of a configuration, or nullopt if it failed. Results may come in any order,
  /// and may be of configurations that were not proposed, such as the default; those never will be.
  void tell(size_t index, std::optional<double> ms);

 private:
  class Strategy;
  std::unique_ptr<Strategy> strategy_;
};

}  // namespace kerndock::tuning
