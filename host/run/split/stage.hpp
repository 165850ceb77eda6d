#pragma once

#include "run/split/task.hpp"

namespace kerndock::run {

/// Tasks with as many rows as each other, which each chunk goes through in one visit to a device.
/// A chunk takes along the halos of them all.
class Stage {
 public:
  /// Gives memory on the host for this rank's elements of a value that is needed after the stage.
  using Keep = std::function<std::byte*(ShardedValue&, Range elements)>;

  /// Says whether anything after the stage reads the value that a task makes for a buffer.
  using IsLive = std::function<bool(const Task::Use&)>;

  Stage(std::span<Task> tasks, const IsLive& is_live, const Keep& keep);

  size_t rows() const { return tasks_.front().rows(); }
  size_t halo() const { return halo_; }
  /// At the busiest task, scratch memory aside.
  size_t bytes_per_row() const { return bytes_per_row_; }
  size_t fixed_bytes() const { return fixed_bytes_; }

  /// Gets from other ranks the rows around this one's.
  void borrow_inputs() const;

  /// Each stream takes the next chunk as it comes free. May be tried again after a failure.
  void run(std::span<StepStream* const> step_streams, size_t chunk_rows, const RunContext& context);

 private:
  using Pieces = std::map<const ShardedValue*, Piece>;

  void measure();
  void run_chunk(StepStream& step_stream, Range own, Pieces& pieces, platform::ThreadPool& pool);

  std::span<Task> tasks_;
  size_t halo_ = 0;
  size_t bytes_per_row_ = 0;
  size_t fixed_bytes_ = 0;
  std::map<const ShardedValue*, const Task*> last_user_;
  std::map<const ShardedValue*, std::byte*> kept_;
  std::set<const ShardedValue*> made_;
};

}  // namespace kerndock::run
