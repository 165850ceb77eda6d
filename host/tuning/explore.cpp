#include "tuning/explore.hpp"

#include <algorithm>

#include "platform/thread_pool.hpp"
#include "tuning/search/search.hpp"

namespace kerndock::tuning {
namespace {

/// A batch has this many candidates for each core, so that few cores idle while its slowest
/// candidate compiles.
constexpr size_t swept_for_each_core = 8;

std::vector<protocol::Trial> sweep_all(size_t size, std::optional<size_t> first,
                                       const Evaluate& evaluate) {
  std::vector<protocol::Trial> trials;
  std::vector<size_t> batch;
  if (first) batch.push_back(*first);
  const size_t batch_size = swept_for_each_core * platform::core_count();
  for (size_t index = 0; index < size; ++index) {
    if (index != first) batch.push_back(index);
    if (batch.size() < batch_size && index + 1 < size) continue;
    std::ranges::move(evaluate(batch), std::back_inserter(trials));
    batch.clear();
  }
  return trials;
}

}  // namespace

std::vector<protocol::Trial> explore(const job::Space& space, Budget budget,
                                     std::optional<size_t> first, const Evaluate& evaluate) {
  if (space.size() <= budget.evaluations) return sweep_all(space.size(), first, evaluate);
  Search search(space, budget.seed);
  std::vector<protocol::Trial> trials;
  std::vector<size_t> batch = first ? std::vector{*first} : search.next_batch(budget.evaluations);
  while (!batch.empty()) {
    for (protocol::Trial& trial : evaluate(batch)) {
      search.tell(trial.index, trial.ms);
      trials.push_back(std::move(trial));
    }
    if (trials.size() == budget.evaluations) break;
    batch = search.next_batch(budget.evaluations - trials.size());
  }
  return trials;
}

std::vector<const protocol::Trial*> ranked(const std::vector<protocol::Trial>& trials) {
  std::vector<const protocol::Trial*> correct;
  for (const protocol::Trial& trial : trials) {
    if (trial.ms) correct.push_back(&trial);
  }
  std::ranges::stable_sort(correct, {}, &protocol::Trial::ms);
  return correct;
}

}  // namespace kerndock::tuning
