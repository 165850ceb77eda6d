#include <algorithm>
#include <deque>

#include "core/text.hpp"
#include "run/split/runners.hpp"
#include "run/split/spill.hpp"
#include "run/split/stage.hpp"

namespace kerndock::run {
namespace {

/// The preferred size of a chunk. It is large enough to keep the bus and the kernels busy, and
/// small enough to stay in the CPU's caches.
constexpr size_t chunk_bytes = 3 * piece_bytes;
/// The most tasks that one stage may have.
constexpr size_t most_tasks = 256;

/// Queues steps and runs them in stages. runners.hpp has an overview, at make_streaming_runner().
class StreamingRunner final : public Runner {
 public:
  StreamingRunner(StreamLayout layout, const RunContext& context)
      : layout_(std::move(layout)),
        context_(context),
        variables_(*layout_.streams[0], context.cluster) {
    for (device::Stream* stream : layout_.streams)
      step_streams_.push_back(&owned_.emplace_back(*stream, context));
  }
  ~StreamingRunner() override {
    for (StepStream* step_stream : step_streams_) step_stream->report_findings();
  }
  StreamingRunner(const StreamingRunner&) = delete;
  StreamingRunner& operator=(const StreamingRunner&) = delete;

  void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
           const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) override {
    buffers_ = &buffers;
    auto snapshot = variables_.snapshot_for(step, *bound, buffers, [this] { settle(); });
    Task task(step, bound, operands, context_, variables_, std::move(snapshot));
    const bool writes_variables = task.writes_variables();
    const size_t due = waiting_.empty() || can_join(task) ? 0 : waiting_.size();
    waiting_.push_back(std::move(task));
    run_first(due);
    // Later steps depend on the variables or extents that a step gives, so such a step runs at
    // once.
    if (!writes_variables && std::ranges::none_of(bound->operands, &launch::Operand::bounded))
      return;
    run_stage(waiting_);
    if (writes_variables) variables_.read_back(*bound);
    waiting_.back().apply_extents(buffers);
    waiting_.clear();
  }

  void settle() override { run_waiting(); }

  void finish(steps::Buffers& buffers, const Sinks& sinks) override {
    for (const Task& task : waiting_) {
      for (const plan::PlannedOutput& output : context_.plan.outputs) {
        const steps::Buffer* buffer = buffers.find(output.spec->buffer);
        const bool makes_it =
            buffer != nullptr && std::ranges::any_of(task.uses(), [&](const Task::Use& use) {
              return use.after && use.after == buffer->sharded && use.role == Role::rows;
            });
        if (makes_it && sinks)
          sinks_[sharded_value_of(*buffer).get()] = sinks(output.spec->buffer, buffer->type);
      }
    }
    run_waiting();
    context_.outcome.ms = (Trace::now() - start_) / 1e3;
    for (StepStream* step_stream : step_streams_) {
      step_stream->device().activate();
      // Reading the clock completes the trace.
      step_stream->clock().total();
      step_stream->report_findings();
    }
  }

  std::vector<StepStream*> step_streams() override { return step_streams_; }

 private:
  /// Whether `task` can be in the same stage as the waiting tasks.
  bool can_join(const Task& task) const {
    const Task& last = waiting_.back();
    if (!task.splits() || !last.splits() || last.reduces() || task.rows() != last.rows() ||
        waiting_.size() == most_tasks) {
      return false;
    }
    size_t halo = task.halo();
    size_t row_bytes = 1;
    for (const Task& earlier : waiting_) halo += earlier.halo();
    for (const Task::Use& use : task.uses()) {
      if (use.role == Role::rows) row_bytes += use.type().bytes() / task.rows();
      const bool is_pending = use.before && !use.before->on_host;
      if (is_pending && use.role != Role::rows) return false;
    }
    // Halos are computed twice, so they may take only a fifth of a chunk.
    return 10 * halo * row_bytes <= layout_.memory / 2;
  }

  void run_waiting() { run_first(waiting_.size()); }

  void run_first(size_t count) {
    if (count > 0) run_stage(std::span(waiting_).first(count));
    waiting_.erase(waiting_.begin(), waiting_.begin() + static_cast<ptrdiff_t>(count));
  }

  /// Whether a value is live after `tasks`, which are some of the waiting ones. It is live if a
  /// later task reads it or a buffer still holds it. The executor releases each buffer after the
  /// plan's last use of it.
  bool is_live_after(std::span<const Task> tasks, const Task::Use& made) const {
    const std::span<const Task> later(&tasks.back() + 1, &waiting_.back() + 1);
    const auto reads_it = [&](const Task& task) {
      return std::ranges::count(task.uses(), made.after, &Task::Use::before) > 0;
    };
    return std::ranges::any_of(later, reads_it) || buffers_->holds(made.buffer, *made.after);
  }

  /// Gives a live value its place on the host, which is the output file if it has a sink.
  std::byte* keep(ShardedValue& value, Range held) {
    const auto sink = sinks_.find(&value);
    auto stored = std::make_shared<HostValue>(
        value.type(), held, sink != sinks_.end() ? sink->second : nullptr, layout_.scratch);
    value.on_host = {stored};
    return stored->data();
  }

  /// Runs `tasks` as one stage. Only an op knows how much scratch memory it takes, so a stage that
  /// runs out is tried again with fewer streams or smaller chunks, and at last in two halves.
  void run_stage(std::span<Task> tasks) {
    Stage stage(
        tasks, [&](const Task::Use& made) { return is_live_after(tasks, made); },
        [this](ShardedValue& value, Range held) { return keep(value, held); });
    stage.borrow_inputs();
    const size_t margin = std::min(2 * stage.halo(), stage.rows() - 1);
    const auto bytes_for = [&](size_t rows) {
      return stage.fixed_bytes() + (rows + margin) * stage.bytes_per_row();
    };
    size_t rows =
        std::max({chunk_bytes / std::max<size_t>(stage.bytes_per_row(), 1), 4 * margin, size_t{1}});
    rows = std::min(rows, stage.rows());
    size_t step_streams_per_device =
        tasks.front().splits() ? step_streams_.size() / layout_.devices : 1;
    const auto shrink = [&] {
      if (step_streams_per_device == 1 && rows == 1) return false;
      const bool is_chunk_short = rows <= 4 * margin + 1;
      if (step_streams_per_device > 4 || (step_streams_per_device > 1 && is_chunk_short)) {
        step_streams_per_device /= 2;
      } else {
        rows = (rows + 1) / 2;
      }
      return true;
    };

    do {
      if (bytes_for(rows) > layout_.memory / step_streams_per_device) continue;
      const auto step_streams =
          std::span(step_streams_)
              .first(tasks.front().splits() ? step_streams_per_device * layout_.devices : 1);
      for (StepStream* step_stream : step_streams)
        step_stream->device().set_memory_limit(layout_.memory);
      try {
        return stage.run(step_streams, rows, context_);
      } catch (const Error&) {
        if (step_streams[0]->stream().is_lost()) throw;
        const bool ran_out = std::ranges::any_of(
            step_streams, [](StepStream* step_stream) { return step_stream->device().ran_out(); });
        // Ranks have to agree on their stages, and only this one knows that it ran out.
        const bool can_halve = tasks.size() > 1 && context_.cluster.size == 1;
        if (!ran_out || (!can_halve && step_streams_per_device == 1 && rows == 1)) throw;
      }
    } while (shrink());

    if (tasks.size() == 1) throw too_large(tasks.front(), bytes_for(1));
    run_stage(tasks.first(tasks.size() / 2));
    run_stage(tasks.subspan(tasks.size() / 2));
  }

  Error too_large(const Task& task, size_t bytes) const {
    const std::string reason = task.obstacle().empty() ? "" : " since " + task.obstacle();
    return device_error(
        "{}: out of memory: {} needs {} at once, and {} has {}", task.step().label,
        task.splits() ? "even one row of it" : "it cannot be split" + reason + ", so it",
        format_exact_bytes(bytes), step_streams_[0]->device().info().id(),
        format_bytes(layout_.memory));
  }

  StreamLayout layout_;
  const RunContext& context_;
  ModuleVariables variables_;
  std::deque<StepStream> owned_;
  std::vector<StepStream*> step_streams_;
  std::vector<Task> waiting_;
  const steps::Buffers* buffers_ = nullptr;
  std::map<const ShardedValue*, std::byte*> sinks_;
  double start_ = Trace::now();
};

}  // namespace

std::unique_ptr<Runner> make_streaming_runner(StreamLayout layout, const RunContext& context) {
  return std::make_unique<StreamingRunner>(std::move(layout), context);
}

}  // namespace kerndock::run
