#pragma once

#include "run/split/module_variables.hpp"
#include "run/split/reduction.hpp"
#include "run/split/sharded_value.hpp"
#include "run/step_stream.hpp"

namespace kerndock::run {

/// One run of a step in a split job, as the values that it takes and makes.
///
/// A part runs the step on its own rows and the halo around them, as if those were the whole
/// tensors, and only its own rows of the result are kept. So a kernel that handles edges needs no
/// other code to be split. A step that cannot split is one part with one row, holding everything.
class Task {
 public:
  /// One for each distinct buffer.
  struct Use {
    std::string buffer;
    ShardedValuePtr before;  // null if it is only written
    ShardedValuePtr after;   // null if it is only read
    Role role = Role::rows;
    std::unique_ptr<Reduction> reduction;
    /// The parts' results are combined, and the kernel stores them without reading the buffer.
    bool is_overwritten = false;

    const TensorType& type() const { return (after ? after : before)->type(); }
    /// A part needs the old elements, rather than only room for the new.
    bool loads() const { return before && role != Role::sum && !is_overwritten; }
    void load(const Piece& piece, Range elements, platform::ThreadPool& pool) const;
  };

  /// Gives each written buffer its new value, which the task will fill. `snapshot` is the one that
  /// `variables` has given for this step.
  Task(const plan::PlannedStep& step, std::shared_ptr<launch::BoundStep> work,
       const std::vector<steps::Buffer*>& operands, const RunContext& context,
       ModuleVariables& variables, ModuleVariables::Snapshot snapshot);

  const plan::PlannedStep& step() const { return *step_; }
  bool splits() const { return work_->rows && obstacle_.empty(); }
  /// Why a step that asks to be split runs whole; empty otherwise.
  const std::string& obstacle() const { return obstacle_; }
  size_t rows() const { return splits() ? *work_->rows : 1; }
  size_t halo() const { return splits() ? work_->halo : 0; }
  bool writes_variables() const { return effects_.writes_variables; }
  bool reduces() const;
  std::vector<Use>& uses() { return uses_; }
  const std::vector<Use>& uses() const { return uses_; }

  /// The rows that this rank computes.
  Range own_rows() const { return share(rows(), cluster_->rank, cluster_->size); }
  /// Gets from other ranks the inputs' rows within `halo` of this rank's own.
  void borrow_inputs(size_t halo, const std::function<void()>& settle,
                     const std::function<bool(const ShardedValue&)>& exists) const;

  /// The elements of a buffer that some rows of the step need.
  Range elements(const Use& use, Range rows) const;

  /// The step's work on the rows of `window`. Its arguments may read elements of the buffers as
  /// they were before the step.
  std::shared_ptr<launch::BoundStep> part(Range window) const;

  /// Runs `part`, which covers `window`, for the sake of its `own` rows. `pieces` follow uses();
  /// one that was not loaded is made here.
  void run(StepStream& step_stream, launch::BoundStep& part, Range own, Range window,
           const std::vector<Piece*>& pieces);

  /// Around all the parts' runs.
  void begin_reductions();
  void end_reductions();

  /// Once it has run, shortens its bounded outputs.
  void apply_extents(steps::Buffers& buffers);

 private:
  void find_obstacle();
  void add_uses(const std::vector<steps::Buffer*>& operands);
  void start_piece(const Use& use, const Piece& piece, bool is_first_part) const;

  const plan::PlannedStep* step_;
  const Cluster* cluster_;
  platform::ThreadPool* pool_;
  std::shared_ptr<launch::BoundStep> work_;
  launch::HiddenEffects effects_;
  std::string obstacle_;
  ModuleVariables* variables_;
  ModuleVariables::Snapshot snapshot_;
  std::vector<Use> uses_;
  std::vector<size_t> use_of_operand_;
  std::map<size_t, int64_t> extents_;  // by operand
};

}  // namespace kerndock::run
