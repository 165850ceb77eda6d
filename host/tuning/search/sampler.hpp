#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <vector>

#include "job/space.hpp"

namespace kerndock::tuning {

/// Knows which configurations the search has taken, and makes its random draws among the rest.
class Sampler {
 public:
  Sampler(const job::Space& space, uint64_t seed);

  size_t left() const { return left_; }
  bool is_taken(size_t index) const { return taken_.at(index); }
  void take(size_t index);

  /// Draws a number below `count`. It uses no distribution of the standard library, because those
  /// differ between platforms.
  size_t below(size_t count) { return engine_() % count; }

  /// Draws a configuration that is not taken. At least one must be left.
  size_t any();

  /// Draws a parameter that has more than one value.
  size_t any_parameter() { return varied_[below(varied_.size())]; }

  /// Draws some hundreds of configurations, however large the space is: neighbours of the best,
  /// their offspring, and random ones. `ranked` has the configurations that were tried, the best
  /// first.
  std::vector<size_t> shortlist(std::span<const size_t> ranked);

 private:
  void offer(job::Configuration configuration, std::vector<size_t>& list) const;
  void offer_neighbours(size_t index, std::vector<size_t>& list);
  std::vector<job::ValueIndex> offspring(std::span<const size_t> ranked);

  const job::Space& space_;
  std::mt19937_64 engine_;
  std::vector<size_t> varied_;
  std::vector<bool> taken_;
  size_t left_;
};

}  // namespace kerndock::tuning
