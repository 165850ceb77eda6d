#pragma once

#include "engine/host.hpp"
#include "job/space.hpp"
#include "store/tunings.hpp"

namespace kerndock::measure {

/// A step that has parameters to tune, with the configurations to choose from.
struct TunableStep {
  size_t number = 0;
  std::string name;
  std::string place;
  store::TuningKey key;
  job::Space space;
  Config defaults;
  /// The configuration from an earlier tuning, if the step uses one.
  std::optional<Config> stored;
};

/// Returns the job's tunable steps, or only those whose name or place is `only`. Of several steps
/// with the same tuning key, the first stands for all. The job runs as far as it takes to see which
/// ops use a requested block.
std::vector<TunableStep> find_tunable_steps(engine::Host& host, const engine::RunRequest& request,
                                            const std::string& only,
                                            const std::filesystem::path& tuning_cache);

}  // namespace kerndock::measure
