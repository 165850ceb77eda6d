#pragma once

#include <mutex>

#include "launch/tuned_call.hpp"

namespace kerndock::api {

/// Caches the answers of the store of tuning results, because asking the store takes as long as
/// several launches.
class Tunings {
 public:
  /// Returns the stored best configuration for such a call, if there is one.
  std::optional<Config> find(const loader::OpCall& call, const device::Info& device,
                             const Observer& observer);
  /// Drops the cached answers, so that the store is asked again.
  void forget();

 private:
  std::mutex mutex_;
  std::map<std::string, bool> has_any_;                   // by op
  std::map<std::string, std::optional<Config>> answers_;  // by key
};

}  // namespace kerndock::api
