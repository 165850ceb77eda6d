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
/// the job has moved on. So the host holds the true values. A step takes a snapshot of them when
/// the job reaches it, and each of its parts brings its own instance up to that snapshot before it
/// runs. A kernel that may write a variable is not split, and the host reads back what it has left.
class ModuleVariables {
 public:
  /// The bytes of each variable that the job can change, by its mangled name.
  using Snapshot = std::map<std::string, std::shared_ptr<const std::string>>;

  /// `first_stream` is the one on which a step runs that is not split.
  ModuleVariables(device::Stream& first_stream, const Cluster& cluster)
      : first_stream_(first_stream), cluster_(cluster) {}

  /// The values that a step's kernel is to find, its own `symbols` included; none for an op.
  /// `settle` is called if an earlier step has yet to compute one of those buffers.
  Snapshot snapshot_for(const plan::PlannedStep& step, const launch::BoundStep& work,
                        const steps::Buffers& buffers, const std::function<void()>& settle);

  /// Enqueues the copies that an instance lacks. Threads may call it at once for different streams.
  void install(const launch::BoundStep& work, const Snapshot& snapshot, device::Stream& stream);

  /// Takes the values from rank 0's first stream, once a kernel that may write them has run there.
  void read_back(const launch::BoundStep& work);

 private:
  std::string download(loader::Module& module, const std::string& name);

  device::Stream& first_stream_;
  const Cluster& cluster_;
  std::map<const loader::Module*, Snapshot> current_;
  std::mutex mutex_;
  /// What each instance is known to hold.
  std::map<const device::Module*, Snapshot> installed_;
};

}  // namespace kerndock::run
