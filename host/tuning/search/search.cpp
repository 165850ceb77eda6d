#include "tuning/search/search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <set>

#include "tuning/search/sampler.hpp"
#include "tuning/search/surrogate.hpp"

namespace kerndock::tuning {
namespace {

/// A place in a batch. `exploration` is the number of standard deviations in its upper confidence
/// bound. A rival must differ from the best so far in a parameter drawn at random,
/// which keeps the search from settling on the first hill that it finds.
struct Slot {
  float exploration;
  bool rival;
};

constexpr std::array<Slot, 8> slots{{{1.5F, false},
                                     {2, false},
                                     {2.5F, true},
                                     {2.5F, true},
                                     {3, true},
                                     {3, true},
                                     {3.5F, false},
                                     {4, false}}};

constexpr size_t random_batch = 16;
constexpr size_t largest_batch = 64;
constexpr size_t batch_growth = 16;  // a late batch has one slot for this many results

// The surrogate's cost grows with the cube of what it is shown.
constexpr size_t most_for_similarity = 96;
constexpr size_t most_for_posterior = 200;

constexpr double failure = std::numeric_limits<double>::infinity();

void standardize(std::vector<float>& scores) {
  const auto count = static_cast<float>(scores.size());
  const float mean = std::accumulate(scores.begin(), scores.end(), 0.0F) / count;
  float variance = 1e-12F;
  for (const float score : scores) variance += (score - mean) * (score - mean) / count;
  for (float& score : scores) score = (score - mean) / std::sqrt(variance);
}

}  // namespace

class Search::Strategy {
 public:
  Strategy(const job::Space& space, uint64_t seed)
      : space_(space), sampler_(space, seed), similarity_(space) {}

  std::vector<size_t> next_batch(size_t at_most) {
    if (planned_.empty() && sampler_.left() > 0) plan();
    const auto end = planned_.begin() + static_cast<ptrdiff_t>(std::min(at_most, planned_.size()));
    std::vector<size_t> batch(planned_.begin(), end);
    planned_.erase(planned_.begin(), end);
    return batch;
  }

  void tell(size_t index, std::optional<double> ms) {
    sampler_.take(index);
    std::erase(planned_, index);
    results_.emplace(ms && !std::isnan(*ms) ? *ms : failure, index);
  }

 private:
  void propose(size_t index) {
    sampler_.take(index);
    planned_.push_back(index);
  }

  void plan() {
    const bool informed = results_.size() >= random_batch && results_.begin()->first != failure;
    const size_t wanted = std::clamp(results_.size() / batch_growth,
                                     informed ? slots.size() : random_batch, largest_batch);
    const size_t size = std::min(wanted, sampler_.left());
    if (informed) plan_by_surrogate(size);
    while (planned_.size() < size) propose(sampler_.any());
  }

  void plan_by_surrogate(size_t size) {
    std::vector<double> times;
    std::vector<size_t> ranked;
    for (const auto& [ms, index] : results_) {
      times.push_back(ms);
      ranked.push_back(index);
    }
    similarity_.learn(observations(times, ranked, most_for_similarity));

    auto [pool, scores] = observations(times, ranked, most_for_posterior);
    std::ranges::copy(sampler_.shortlist(ranked), std::back_inserter(pool));
    Posterior posterior(similarity_, pool);
    for (size_t k = 0; k < scores.size(); ++k) posterior.observe(k, scores[k]);
    for (size_t k = 0; k < size; ++k) {
      if (const auto position = fill(slots.at(k % slots.size()), pool, posterior)) {
        propose(pool[*position]);
        posterior.expect(*position);
      }
    }
  }

  /// Returns the best results and a sample of the rest. They are scored by rank, so that neither
  /// the unit of time nor a few very slow ones matter, and failures simply share the last place.
  Observations observations(std::span<const double> times, std::span<const size_t> ranked,
                            size_t most) {
    std::vector<size_t> places(ranked.size());
    std::iota(places.begin(), places.end(), 0);
    if (places.size() > most) {
      for (size_t k = most / 2; k < most; ++k) {
        std::swap(places[k], places[k + sampler_.below(places.size() - k)]);
      }
      places.resize(most);
    }
    Observations chosen;
    for (const size_t place : places) {
      const auto not_faster = times.end() - std::ranges::lower_bound(times, times[place]);
      chosen.indexes.push_back(ranked[place]);
      chosen.scores.push_back(static_cast<float>(not_faster));
    }
    standardize(chosen.scores);
    return chosen;
  }

  /// Returns the position in the pool of the most promising configuration that the slot admits.
  std::optional<size_t> fill(const Slot& slot, std::span<const size_t> pool,
                             const Posterior& posterior) {
    const size_t parameter = sampler_.any_parameter();
    const job::ValueIndex best_value = space_[results_.begin()->second][parameter];
    std::optional<size_t> chosen;
    float highest = std::numeric_limits<float>::lowest();
    for (size_t position = 0; position < pool.size(); ++position) {
      if (sampler_.is_taken(pool[position])) continue;
      if (slot.rival && space_[pool[position]][parameter] == best_value) continue;
      if (const float bound = posterior.upper_confidence_bound(position, slot.exploration);
          bound > highest) {
        highest = bound;
        chosen = position;
      }
    }
    return chosen;
  }

  const job::Space& space_;
  Sampler sampler_;
  Similarity similarity_;
  std::vector<size_t> planned_;                  // proposed, and not yet handed out
  std::set<std::pair<double, size_t>> results_;  // times with their indexes
};

Search::Search(const job::Space& space, uint64_t seed)
    : strategy_(std::make_unique<Strategy>(space, seed)) {}

Search::~Search() = default;

std::vector<size_t> Search::next_batch(size_t at_most) { return strategy_->next_batch(at_most); }

void Search::tell(size_t index, std::optional<double> ms) { strategy_->tell(index, ms); }

}  // namespace kerndock::tuning
