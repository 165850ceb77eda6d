#include "tuning/search/sampler.hpp"

#include <algorithm>

namespace kerndock::tuning {
namespace {

constexpr size_t most_leaders = 64;
constexpr size_t enough_neighbours = 150;
constexpr size_t neighbours_each_way = 32;
constexpr size_t most_parents = 16;
constexpr size_t offspring_count = 300;
constexpr size_t stranger_count = 300;

}  // namespace

Sampler::Sampler(const job::Space& space, uint64_t seed)
    : space_(space), engine_(seed), taken_(space.size()), left_(space.size()) {
  for (size_t k = 0; k < space.parameters().size(); ++k) {
    if (space.parameters()[k].values.size() > 1) varied_.push_back(k);
  }
}

void Sampler::take(size_t index) {
  if (!is_taken(index)) --left_;
  taken_[index] = true;
}

size_t Sampler::any() {
  size_t index = below(space_.size());
  while (taken_[index]) index = (index + 1) % space_.size();
  return index;
}

void Sampler::offer(job::Configuration configuration, std::vector<size_t>& list) const {
  const auto index = space_.index_of(configuration);
  if (index && !taken_[*index]) list.push_back(*index);
}

void Sampler::offer_neighbours(size_t index, std::vector<size_t>& list) {
  const job::Configuration own = space_[index];
  std::vector<job::ValueIndex> changed(own.begin(), own.end());
  for (const size_t k : varied_) {
    const size_t first = own[k] - std::min<size_t>(own[k], neighbours_each_way);
    const size_t end =
        std::min(own[k] + neighbours_each_way + 1, space_.parameters()[k].values.size());
    for (size_t value = first; value < end; ++value) {
      changed[k] = static_cast<job::ValueIndex>(value);
      offer(changed, list);
    }
    changed[k] = own[k];
  }
}

/// A cross of two good ones with one change, or a good one with two changes.
std::vector<job::ValueIndex> Sampler::offspring(std::span<const size_t> ranked) {
  const size_t parents = std::min(ranked.size(), most_parents);
  const job::Configuration first = space_[ranked[below(1 + below(parents))]];
  const job::Configuration second = space_[ranked[below(parents)]];
  std::vector<job::ValueIndex> child(first.begin(), first.end());
  const bool crossed = below(2) == 0;
  for (const size_t k : varied_) {
    if (crossed && below(2) == 0) child[k] = second[k];
  }
  for (int changes = crossed ? 1 : 2; changes > 0; --changes) {
    const size_t k = any_parameter();
    child[k] = static_cast<job::ValueIndex>(below(space_.parameters()[k].values.size()));
  }
  return child;
}

std::vector<size_t> Sampler::shortlist(std::span<const size_t> ranked) {
  std::vector<size_t> list;
  for (const size_t leader : ranked.first(std::min(ranked.size(), most_leaders))) {
    if (list.size() < enough_neighbours) offer_neighbours(leader, list);
  }
  for (size_t k = 0; k < offspring_count; ++k) offer(offspring(ranked), list);
  for (size_t k = 0; k < stranger_count; ++k) list.push_back(any());
  std::ranges::sort(list);
  list.erase(std::ranges::unique(list).begin(), list.end());
  return list;
}

}  // namespace kerndock::tuning
