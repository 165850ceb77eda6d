#pragma once

#include "run/graphs/recorder.hpp"

namespace kerndock::run {

/// Runs a stretch of a repeat's body again and again, from CUDA graphs where that is faster.
///
/// A small kernel takes less time than its launch, and a graph launches many kernels at once. The
/// first passes are plain, which means that their steps are launched one by one, and the second is
/// timed. If its steps are small and no buffer changes its type, the replayer records several
/// passes into a graph and then replays that.
///
/// A graph has its buffers' addresses built in, so recordings are looked up by the addresses and
/// the number of passes. An even number of passes undoes a swap, so the same graph fits again. For
/// example, 1000 passes of one small step that is followed by a swap run like this:
///
///     pass 1               plain; loads the code and the buffers
///     pass 2               plain and timed
///     passes 3 to 132      recorded into a graph of 130 passes, which is launched
///     passes 133 to 912    six replays of that graph
///     passes 913 to 1000   a second graph, of the 88 passes that remain
///
/// A replay bypasses the executor, so the replayer itself repeats the passes' Effects on the host.
class Replayer {
 public:
  /// What passes do on the host besides launching: the numbers of the steps that they count as run,
  /// and the swaps that they make.
  struct Effects {
    std::vector<size_t> steps;
    std::vector<const std::pair<job::Text, job::Text>*> swaps;
  };
  /// Runs the stretch once. If it is given Effects, the pass is being recorded and adds to them
  /// what it does.
  using Pass = std::function<void(Effects*)>;

  /// If `steps` are the whole body of `repeat`, then `pass` includes the repeat's swaps.
  Replayer(const plan::PlannedStep& repeat, std::span<const plan::PlannedStep> steps, Pass pass,
           Recorder& recorder, steps::Buffers& buffers, RunOutcome& outcome);

  /// Runs between 1 and `most` passes, and returns how many it ran.
  size_t advance(size_t most);

 private:
  struct Recording {
    std::unique_ptr<device::Graph> graph;
    Effects effects;
  };
  /// Identifies a recording by its number of passes and the address of each buffer that the steps
  /// use.
  using Key = std::pair<size_t, std::vector<const std::byte*>>;

  void add_names_of(const plan::PlannedStep& step);
  void run_plainly();
  /// Runs one plain pass and times it, to decide whether graphs would pay.
  void run_trial();
  std::vector<std::optional<TensorType>> types() const;
  bool is_steady();
  /// Returns the key for the buffers' current addresses, or nullopt if one is not on the device.
  std::optional<Key> key_for(size_t passes) const;
  size_t record(const Key& key);
  size_t replay(const Recording& recording, const Key& key, size_t most);

  StepRange stretch_;
  Pass pass_;
  Recorder& recorder_;
  steps::Buffers& buffers_;
  RunOutcome& outcome_;
  /// The names of all the buffers whose types matter to the stretch.
  std::set<std::string> names_;
  std::set<std::string> operand_names_;
  std::set<std::string> writes_;

  size_t plain_passes_ = 0;
  /// The pass to time next. The first pass is not timed, because it loads code and buffers.
  size_t next_trial_ = 2;
  size_t steps_per_pass_ = 0;
  /// Whether the last timed pass showed that graphs would be faster.
  bool pays_ = false;
  /// The buffers' epoch and types, if the last plain pass changed no type.
  std::optional<size_t> steady_epoch_;
  std::vector<std::optional<TensorType>> steady_types_;
  std::map<Key, Recording> recordings_;
};

}  // namespace kerndock::run
