#include "tuning/replay.hpp"

#include <algorithm>
#include <set>

#include "core/error.hpp"

namespace kerndock::tuning {
namespace {

std::vector<std::string> values_in(const job::Space& space, size_t index,
                                   const std::vector<size_t>& columns) {
  std::vector<std::string> values;
  values.reserve(columns.size());
  for (const size_t column : columns) {
    values.push_back(choice_text(space.parameters()[column].values[space[index][column]]));
  }
  return values;
}

}  // namespace

Record within(const Record& record, const job::Space& space) {
  const std::vector<job::Parameter>& recorded = record.space.parameters();
  std::vector<size_t> own_columns;
  std::vector<size_t> recorded_columns;
  for (size_t column = 0; column < space.parameters().size(); ++column) {
    const job::Parameter& parameter = space.parameters()[column];
    const auto found = std::ranges::find(recorded, parameter.name, &job::Parameter::name);
    if (found != recorded.end()) {
      own_columns.push_back(column);
      recorded_columns.push_back(found - recorded.begin());
    } else if (parameter.values.size() > 1) {
      throw input_error("the record is of another space: it has no parameter \"{}\"",
                        parameter.name);
    }
  }
  std::set<std::vector<std::string>> wanted;
  for (size_t index = 0; index < space.size(); ++index)
    wanted.insert(values_in(space, index, own_columns));

  std::vector<std::vector<job::ValueIndex>> kept;
  std::vector<protocol::Trial> trials;
  for (size_t index = 0; index < record.space.size(); ++index) {
    if (!wanted.contains(values_in(record.space, index, recorded_columns))) continue;
    kept.emplace_back(record.space[index].begin(), record.space[index].end());
    trials.push_back(record.trials[index]);
    trials.back().index = kept.size() - 1;
  }
  if (kept.empty()) throw input_error("the record has none of this space's configurations");
  return {job::Space(recorded, std::move(kept)), std::move(trials)};
}

protocol::TunedStep replay(const Record& record, std::string name, Budget budget) {
  protocol::TunedStep result{std::move(name), record.space};
  result.trials =
      explore(record.space, budget, std::nullopt, [&](const std::vector<size_t>& batch) {
        std::vector<protocol::Trial> trials;
        trials.reserve(batch.size());
        for (const size_t index : batch) trials.push_back(record.trials[index]);
        return trials;
      });
  if (const auto found = ranked(result.trials); !found.empty()) {
    result.best = *found[0];
    result.optimum_ms = ranked(record.trials)[0]->ms;
  }
  return result;
}

}  // namespace kerndock::tuning
