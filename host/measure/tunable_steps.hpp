#pragma once

#include "engine/host.hpp"
#include "job/space.hpp"
#include "store/tunings.hpp"

namespace kerndock::measure {

/// A step in which there is something to choose.
struct TunableStep {
  size_t number = 0;
  std::string name;
  std::string place;
  store::TuningKey key;
  job::Space space;
  Config defaults;
  std::optional<Config> stored;
};

/// The job's tunable steps, or with `only` those of that name or place. Of steps with one key, the
/// first stands for all. The job runs as far as it takes to see which ops heed a block.
std::vector<TunableStep> survey(engine::Host& host, const engine::RunRequest& request,
                                const std::string& only, const std::filesystem::path& tuning_cache);

}  // namespace kerndock::measure
