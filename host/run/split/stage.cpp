#include "run/split/stage.hpp"

#include <atomic>
#include <utility>

#include "device/transfer.hpp"

namespace kerndock::run {

Stage::Stage(std::span<Task> tasks, const IsLive& is_live, const Keep& keep) : tasks_(tasks) {
  for (const Task& task : tasks) {
    halo_ += task.halo();
    for (const Task::Use& use : task.uses()) {
      made_.insert(use.after.get());
      last_user_[use.before.get()] = &task;
      last_user_[use.after.get()] = &task;
      if (use.after && use.role == Role::rows && is_live(use))
        kept_[use.after.get()] = keep(*use.after, task.elements(use, task.own_rows()));
    }
  }
  measure();
}

/// Finds the device memory that a chunk needs, by following which values exist at each task.
void Stage::measure() {
  std::map<const ShardedValue*, size_t> live;
  std::set<const ShardedValue*> fixed;
  for (const Task& task : tasks_) {
    for (const Task::Use& use : task.uses()) {
      const ShardedValue* value = (use.after ? use.after : use.before).get();
      if (use.after) live.erase(use.before.get());
      if (use.role == Role::rows) {
        live[value] = use.type().bytes() / rows();
      } else if (fixed.insert(value).second) {
        fixed_bytes_ += use.type().bytes();
      }
    }
    size_t bytes = 0;
    for (const auto& [value, row_bytes] : live) bytes += row_bytes;
    bytes_per_row_ = std::max(bytes_per_row_, bytes);
    std::erase_if(live, [&](const auto& entry) { return last_user_.at(entry.first) == &task; });
  }
}

void Stage::borrow_inputs() const {
  for (const Task& task : tasks_) {
    task.borrow_inputs(
        halo_, [] {}, [&](const ShardedValue& value) { return !made_.contains(&value); });
  }
}

void Stage::run(std::span<StepStream* const> step_streams, size_t chunk_rows,
                const RunContext& context) {
  for (Task& task : tasks_) task.begin_reductions();
  const Range mine = tasks_.front().own_rows();
  std::atomic<size_t> next_row = mine.first;
  const size_t chunks = (mine.size() + chunk_rows - 1) / chunk_rows;
  platform::ThreadPool threads(step_streams.size());
  threads.for_each(std::min(step_streams.size(), chunks), [&](size_t index) {
    step_streams[index]->device().activate();
    Pieces pieces;
    try {
      while (true) {
        const size_t first = next_row.fetch_add(chunk_rows);
        if (first >= mine.end) break;
        context.observer.progress(static_cast<double>(first - mine.first) /
                                  static_cast<double>(mine.size()));
        run_chunk(*step_streams[index], {first, std::min(first + chunk_rows, mine.end)}, pieces,
                  context.pool);
      }
      step_streams[index]->settle();
    } catch (...) {
      next_row = rows();
      throw;
    }
  });
  for (Task& task : tasks_) task.end_reductions();
}

void Stage::run_chunk(StepStream& step_stream, Range own, Pieces& pieces,
                      platform::ThreadPool& pool) {
  device::Stream& stream = step_stream.stream();
  const Range window = own.grown(halo_, rows());
  for (Task& task : tasks_) {
    // A reduction must count each row once, so it leaves out the halo.
    const Range covered = task.reduces() ? own : window;
    std::vector<Piece*> operands;
    for (const Task::Use& use : task.uses()) {
      const Range needed = task.elements(use, window);
      if (Piece* piece = use.loads() ? &pieces[use.before.get()] : nullptr;
          piece != nullptr && (!piece->memory || !piece->held.contains(needed))) {
        *piece = {};
        *piece = at(task.step().label,
                    [&] { return Piece(stream, use.buffer, use.type().dtype, needed); });
        step_stream.clock().trace("loading " + use.buffer, [&] { use.load(*piece, needed, pool); });
      }
      if (use.after && use.loads())
        pieces[use.after.get()] = std::exchange(pieces[use.before.get()], {});
      operands.push_back(&pieces[(use.after ? use.after : use.before).get()]);
    }
    task.run(step_stream, *task.part(covered), own, covered, operands);

    for (const Task::Use& use : task.uses()) {
      if (const auto kept = kept_.find(use.after.get()); kept != kept_.end()) {
        const Piece& piece = pieces[use.after.get()];
        const Range part = task.elements(use, own);
        const size_t skipped = part.first - task.elements(use, task.own_rows()).first;
        step_stream.clock().trace("storing " + use.buffer, [&] {
          device::download(
              stream, piece.at(part.first),
              {kept->second + skipped * piece.element_size, part.size() * piece.element_size},
              pool);
        });
      }
      // An input that every chunk needs whole stays on the device for the next chunk.
      for (const ShardedValue* value : {use.before.get(), use.after.get()}) {
        if (use.role != Role::whole && last_user_.at(value) == &task) pieces.erase(value);
      }
    }
  }
}

}  // namespace kerndock::run
