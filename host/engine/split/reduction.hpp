#pragma once

#include <mutex>

#include "core/role.hpp"
#include "core/source.hpp"
#include "engine/split/cluster.hpp"

namespace kerndock::engine {

/// Combines the parts' results for one output, element by element. Floats are summed as doubles,
/// integers wrap around, and NaN wins a minimum or a maximum.
class Reduction {
 public:
  Reduction(Role role, TensorType type) : role_(role), type_(std::move(type)) {}

  /// Any thread may add a part.
  void add(const Source& part);
  /// Of every rank's parts, combined in the same order on each.
  SourcePtr result(const Cluster& cluster);

 private:
  void add(std::vector<std::byte> widened);

  Role role_;
  TensorType type_;
  std::mutex mutex_;
  std::vector<std::byte> total_;  // of the widest dtype of its class
};

}  // namespace kerndock::engine
