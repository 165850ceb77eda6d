#pragma once

#include <mutex>

#include "formats/formats.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {

/// Gives rank 0 access to the results of all ranks. After the steps, rank 0 runs the checks and
/// makes the output files. The other ranks wait in lend(), where they send it their elements or
/// write them into a file when it asks.
class ResultExchange {
 public:
  explicit ResultExchange(const Cluster& cluster) : cluster_(cluster) {}

  /// Called on rank 0. Afterwards only rank 0 reads the buffers, on any of its threads, through
  /// views that ask the other ranks for their elements.
  void take_over(steps::Buffers& buffers);
  /// Called on rank 0. Fills `file` by having each rank write its own elements. Does nothing and
  /// returns false unless `source` is a view from take_over(), the format stores elements as they
  /// are, and the file is large enough to gain.
  static bool write_together(platform::OutputFile& file, const Source& source,
                             const formats::WriteOptions& options, platform::ThreadPool& pool);
  /// Called on rank 0 to release the other ranks. Throws if a rank has failed.
  void finish() const { cluster_.gather({}); }

  /// Called on the other ranks. Answers rank 0's requests until it calls finish().
  void lend(const steps::Buffers& buffers, platform::ThreadPool& pool) const;

 private:
  class View;

  const Cluster& cluster_;
  std::mutex mutex_;
};

}  // namespace kerndock::run
