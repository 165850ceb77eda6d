#include <deque>

#include "run/split/runners.hpp"
#include "run/split/task.hpp"

namespace kerndock::run {
namespace {

/// Shares each step's rows between devices. runners.hpp has an overview, at make_shared_runner().
class SharedRunner final : public Runner {
 public:
  SharedRunner(const std::vector<device::Stream*>& streams, const RunContext& context)
      : context_(context), threads_(streams.size()), variables_(*streams[0], context.cluster) {
    for (device::Stream* stream : streams) step_streams_.emplace_back(*stream, context);
  }
  ~SharedRunner() override {
    for (StepStream& step_stream : step_streams_) step_stream.report_findings();
  }
  SharedRunner(const SharedRunner&) = delete;
  SharedRunner& operator=(const SharedRunner&) = delete;

  void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
           const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) override {
    auto snapshot = variables_.snapshot_for(step, *bound, buffers, [this] { settle(); });
    Task task(step, bound, operands, context_, variables_, std::move(snapshot));
    for (const Task::Use& use : task.uses()) {
      if (use.before) use.before->pieces.resize(step_streams_.size());
      if (use.after) use.after->pieces.resize(step_streams_.size());
    }
    if (task.reduces()) settle();
    task.borrow_inputs(task.halo(), [this] { settle(); }, [](const ShardedValue&) { return true; });
    task.begin_reductions();
    exchange(task);
    // Every part's arguments are worked out before any part changes the elements that they read.
    std::vector<std::shared_ptr<launch::BoundStep>> works(parts(task));
    for (size_t gpu = 0; gpu < works.size(); ++gpu)
      works[gpu] = task.part(rows_of(task, gpu).grown(task.halo(), task.rows()));
    for_each_part(task, [&](size_t gpu, Range own, Range window) {
      run_part(task, gpu, *works[gpu], own, window);
    });
    if (task.writes_variables()) at(step.label, [&] { variables_.read_back(*bound); });
    task.end_reductions();
    task.apply_extents(buffers);
  }

  void settle() override {
    for (StepStream& step_stream : step_streams_) step_stream.settle();
  }

  void finish(steps::Buffers& /*buffers*/, const Sinks& /*sinks*/) override {
    settle();
    for (StepStream& step_stream : step_streams_) {
      step_stream.report_steps();
      step_stream.report_findings();
    }
  }

  std::vector<StepStream*> step_streams() override {
    std::vector<StepStream*> all;
    all.reserve(step_streams_.size());
    for (StepStream& step_stream : step_streams_) all.push_back(&step_stream);
    return all;
  }

 private:
  /// Returns the number of streams that take part in a task. A stream with no rows sits it out.
  size_t parts(const Task& task) const {
    return std::min(step_streams_.size(), task.own_rows().size());
  }

  Range rows_of(const Task& task, size_t gpu) const {
    const Range all = task.own_rows();
    const Range part = share(all.size(), gpu, step_streams_.size());
    return {all.first + part.first, all.first + part.end};
  }

  /// Calls `body` for each part on a thread of its own, with the part's own rows and its window.
  void for_each_part(const Task& task, const std::function<void(size_t, Range, Range)>& body) {
    threads_.for_each(parts(task), [&](size_t gpu) {
      const Range own = rows_of(task, gpu);
      step_streams_[gpu].device().activate();
      body(gpu, own, own.grown(task.halo(), task.rows()));
    });
  }

  bool lacks_anything(const Task& task) const {
    for (size_t gpu = 0; gpu < parts(task); ++gpu) {
      const Range window = rows_of(task, gpu).grown(task.halo(), task.rows());
      for (const Task::Use& use : task.uses()) {
        if (!use.loads()) continue;
        const Piece& piece = use.before->pieces[gpu];
        if (!piece.memory || !piece.valid.contains(task.elements(use, window))) return true;
      }
    }
    return false;
  }

  /// Copies to each stream the input elements that it lacks. A piece that is too small is replaced
  /// only at the end, because the other streams may still read from it.
  void exchange(const Task& task) {
    if (!lacks_anything(task)) return;
    settle();
    std::vector<std::vector<std::pair<Piece*, Piece>>> larger(step_streams_.size());
    for_each_part(task, [&](size_t gpu, Range /*own*/, Range window) {
      for (const Task::Use& use : task.uses()) {
        if (!use.loads()) continue;
        Piece* piece = &use.before->pieces[gpu];
        const Range needed = task.elements(use, window);
        if (!piece->memory || !piece->held.contains(needed)) {
          Piece made = at(task.step().label, [&] {
            return enlarged(*piece, needed, step_streams_[gpu].stream(), use);
          });
          piece = &larger[gpu].emplace_back(piece, std::move(made)).second;
        }
        step_streams_[gpu].clock().trace("bringing " + use.buffer,
                                         [&] { complete(*piece, needed, use); });
      }
    });
    for (auto& replacements : larger) {
      for (auto& [old, piece] : replacements) *old = std::move(piece);
    }
  }

  /// Returns the smallest range that contains both `a` and `b`.
  static Range hull(Range a, Range b) {
    return a.size() == 0 ? b : Range{std::min(a.first, b.first), std::max(a.end, b.end)};
  }

  /// Returns a piece that has room for `needed` as well, with a copy of the valid elements of
  /// `old`.
  static Piece enlarged(const Piece& old, Range needed, device::Stream& stream,
                        const Task::Use& use) {
    Piece piece(stream, use.buffer, use.type().dtype, hull(old.valid, needed));
    piece.valid = old.valid;
    piece.own = old.own;
    if (old.valid.size() > 0) {
      stream.copy(piece.at(old.valid.first), old.at(old.valid.first),
                  old.valid.size() * old.element_size);
    }
    return piece;
  }

  /// Loads the elements that `piece` lacks on either side of its valid ones, so that it has
  /// `needed`.
  void complete(Piece& piece, Range needed, const Task::Use& use) {
    const Range valid = piece.valid.size() > 0 ? piece.valid : Range{needed.first, needed.first};
    piece.valid = hull(valid, needed);
    use.load(piece, {piece.valid.first, valid.first}, context_.pool);
    use.load(piece, {valid.end, piece.valid.end}, context_.pool);
  }

  void run_part(Task& task, size_t gpu, launch::BoundStep& part, Range own, Range window) {
    std::vector<Piece*> pieces;
    for (const Task::Use& use : task.uses()) {
      Piece& piece = (use.after ? use.after : use.before)->pieces[gpu];
      if (use.after && use.loads()) piece = std::move(use.before->pieces[gpu]);
      pieces.push_back(&piece);
    }
    task.run(step_streams_[gpu], part, own, window, pieces);
    for (const Task::Use& use : task.uses()) {
      if (use.after)
        use.after->pieces[gpu].valid = use.after->pieces[gpu].own = task.elements(use, own);
    }
  }

  const RunContext& context_;
  platform::ThreadPool threads_;
  std::deque<StepStream> step_streams_;
  ModuleVariables variables_;
};

}  // namespace

std::unique_ptr<Runner> make_shared_runner(const std::vector<device::Stream*>& streams,
                                           const RunContext& context) {
  return std::make_unique<SharedRunner>(streams, context);
}

}  // namespace kerndock::run
