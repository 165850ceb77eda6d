#pragma once

#include "run/split/task.hpp"

namespace kerndock::run {

/// Consecutive tasks of a streamed job that a chunk of rows goes through in one visit to a device.
/// All of them have the same number of rows.
///
/// Streaming one step at a time would move every intermediate buffer to the host and back. A stage
/// instead uploads a chunk of its inputs, runs all its tasks on that chunk, and downloads only the
/// values that are live, which are those that something after the stage reads.
///
/// A task with a halo gives wrong rows at the cut edges of a chunk, and each further halo widens
/// that margin. A chunk is therefore extended by the sum of all the tasks' halos, and only its own
/// rows are kept. For example, take `b = blur(a)` with a halo of 1 and `c = blur(b)` with a halo of
/// 2, where only `c` is live. The chunk that owns rows 100 to 199 goes like this:
///
///     upload a     rows 97 to 202
///     compute b    rows 98 to 201 are right; b never leaves the device
///     compute c    rows 100 to 199 are right
///     download c   rows 100 to 199
///
/// Several streams work on different chunks at once, so that transfers overlap with kernels.
class Stage {
 public:
  /// Returns host memory for this rank's `elements` of a value that is needed after the stage.
  using Keep = std::function<std::byte*(ShardedValue&, Range elements)>;

  /// Says whether anything after the stage reads the value that a task makes for a buffer.
  using IsLive = std::function<bool(const Task::Use&)>;

  Stage(std::span<Task> tasks, const IsLive& is_live, const Keep& keep);

  size_t rows() const { return tasks_.front().rows(); }
  size_t halo() const { return halo_; }
  /// The bytes that one row takes on a device at the task that needs most, without scratch memory.
  size_t bytes_per_row() const { return bytes_per_row_; }
  /// The bytes of the buffers that are not divided by rows, which every chunk needs whole.
  size_t fixed_bytes() const { return fixed_bytes_; }

  /// Fetches from other ranks the input rows in the halo around this rank's rows.
  void borrow_inputs() const;

  /// Runs this rank's rows in chunks of `chunk_rows`. Each stream takes the next chunk when it is
  /// free. After a failure, the stage may be run again.
  void run(std::span<StepStream* const> step_streams, size_t chunk_rows, const RunContext& context);

 private:
  using Pieces = std::map<const ShardedValue*, Piece>;

  void measure();
  void run_chunk(StepStream& step_stream, Range own, Pieces& pieces, platform::ThreadPool& pool);

  std::span<Task> tasks_;
  size_t halo_ = 0;
  size_t bytes_per_row_ = 0;
  size_t fixed_bytes_ = 0;
  /// For each value, the last task that uses it. A chunk's piece of it is freed after that task.
  std::map<const ShardedValue*, const Task*> last_user_;
  /// For each live value, the host memory that its rows are downloaded to.
  std::map<const ShardedValue*, std::byte*> kept_;
  /// The values that the stage's own tasks make.
  std::set<const ShardedValue*> made_;
};

}  // namespace kerndock::run
