#pragma once

#include "run/graphs/recorder.hpp"

namespace kerndock::run {

/// Runs a stretch of a repeat's body again and again: plainly at first, and then, if its steps are
/// small, from graphs.
class Replayer {
 public:
  /// What a pass does on the host besides launching.
  struct Effects {
    std::vector<size_t> steps;
    std::vector<const std::pair<job::Text, job::Text>*> swaps;
  };
  /// Runs the stretch once. With effects, that is for a graph, and it adds what it did to them.
  using Pass = std::function<void(Effects*)>;

  /// If the stretch is all of the body, a pass includes the repeat's swaps.
  Replayer(const plan::PlannedStep& repeat, std::span<const plan::PlannedStep> steps, Pass pass,
           Recorder& recorder, steps::Buffers& buffers, RunOutcome& outcome);

  /// Runs between 1 and `most` passes, and says how many.
  size_t advance(size_t most);

 private:
  struct Recording {
    std::unique_ptr<device::Graph> graph;
    Effects effects;
  };
  /// The number of passes, and the address under each name that the steps use.
  using Key = std::pair<size_t, std::vector<const std::byte*>>;

  void add_names_of(const plan::PlannedStep& step);
  void run_plainly();
  void run_trial();
  std::vector<std::optional<TensorType>> types() const;
  bool is_steady();
  std::optional<Key> key_for(size_t passes) const;
  size_t record(const Key& key);
  size_t replay(const Recording& recording, const Key& key, size_t most);

  StepRange stretch_;
  Pass pass_;
  Recorder& recorder_;
  steps::Buffers& buffers_;
  RunOutcome& outcome_;
  std::set<std::string> names_;  // of all the buffers whose types matter
  std::set<std::string> operand_names_;
  std::set<std::string> writes_;

  size_t plain_passes_ = 0;
  size_t next_trial_ = 2;  // the pass to be timed; the first loads code and buffers
  size_t steps_per_pass_ = 0;
  bool pays_ = false;
  /// The buffers' epoch and types, if the last plain pass changed no type.
  std::optional<size_t> steady_epoch_;
  std::vector<std::optional<TensorType>> steady_types_;
  std::map<Key, Recording> recordings_;
};

}  // namespace kerndock::run
