#pragma once

#include <mutex>

#include "formats/formats.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {

/// After the steps, rank 0 checks the results and makes the output files. The others lend it their
/// elements, or write them into a file when it asks.
class ResultExchange {
 public:
  explicit ResultExchange(const Cluster& cluster) : cluster_(cluster) {}

  /// On rank 0. From now on it alone reads the buffers, on any of its threads, through views that
  /// ask the other ranks for their elements.
  void take_over(steps::Buffers& buffers);
  /// On rank 0. If `source` is such a view, and the format stores elements as they are, fills the
  /// file with each rank writing its own. Otherwise it does nothing, and gives false.
  static bool write_together(platform::OutputFile& file, const Source& source,
                             const formats::WriteOptions& options, platform::ThreadPool& pool);
  /// On rank 0. Returns only if no rank has failed.
  void finish() const { cluster_.gather({}); }

  /// On the other ranks, until rank 0 finishes.
  void lend(const steps::Buffers& buffers, platform::ThreadPool& pool) const;

 private:
  class View;

  const Cluster& cluster_;
  std::mutex mutex_;
};

}  // namespace kerndock::run
