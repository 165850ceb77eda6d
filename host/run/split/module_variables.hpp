#pragma once

#include <functional>
#include <mutex>

#include "plan/plan.hpp"
#include "run/split/cluster.hpp"

namespace kerndock::run {

/// Keeps the `__constant__` and `__device__` variables of a split job's modules as they would be on
/// one device.
///
/// Each stream of each rank has its own instance of a module, and a streamed step runs long after
/// the executor has moved on. The host therefore holds the true values. A step takes a snapshot of
/// them when the executor reaches it, and each part of the step updates its own instance to that
/// snapshot before it runs. A kernel that may write a variable is not split, and the host reads the
/// variables back after it.
class ModuleVariables {
 public:
  /// The bytes of each variable that the job can change, by its mangled name.
  using Snapshot = std::map<std::string, std::shared_ptr<const std::string>>;

  /// `first_stream` is the stream that runs the steps which are not split.
  ModuleVariables(device::Stream& first_stream, const Cluster& cluster)
      : first_stream_(first_stream), cluster_(cluster) {}

  /// Returns the values that a step's kernel must see, including those that its own `symbols` set.
  /// An op's snapshot is empty. Calls `settle` if a buffer in `symbols` is not on the host, because
  /// an earlier step may still have to compute it.
  Snapshot snapshot_for(const plan::PlannedStep& step, const launch::BoundStep& bound,
                        const steps::Buffers& buffers, const std::function<void()>& settle);

  /// Enqueues the copies that bring the module's instance on `stream` up to `snapshot`. Several
  /// threads may call this at once for different streams.
  void install(const launch::BoundStep& bound, const Snapshot& snapshot, device::Stream& stream);

  /// Reads the true values back from rank 0's first stream, after a kernel that may write them has
  /// run there.
  void read_back(const launch::BoundStep& bound);

 private:
  std::string download(loader::Module& module, const std::string& name);

  device::Stream& first_stream_;
  const Cluster& cluster_;
  std::map<const loader::Module*, Snapshot> current_;
  std::mutex mutex_;
  /// The values that each instance of a module is known to hold.
  std::map<const device::Module*, Snapshot> installed_;
};

}  // namespace kerndock::run
