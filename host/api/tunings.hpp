#pragma once

#include <mutex>

#include "launch/tuned_call.hpp"

namespace kerndock::api {

/// Remembers what the store of tuning results has said, since asking it costs several launches.
class Tunings {
 public:
  std::optional<Config> find(const loader::OpCall& call, const device::Info& device,
                             const Observer& observer);
  void forget();

 private:
  std::mutex mutex_;
  std::map<std::string, bool> has_any_;                   // by op
  std::map<std::string, std::optional<Config>> answers_;  // by key
};

}  // namespace kerndock::api
