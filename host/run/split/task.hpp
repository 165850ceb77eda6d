#pragma once

#include "run/split/module_variables.hpp"
#include "run/split/reduction.hpp"
#include "run/split/sharded_value.hpp"
#include "run/step_stream.hpp"

namespace kerndock::run {

/// One run of a step in a split job, described by the values that it takes and makes.
///
/// A task runs in parts. A part runs the step on its window, which is its own rows and the halo
/// around them, as if those were the whole tensors. Only its own rows of the result are kept, so a
/// kernel that handles edges needs no other code to be split. A step that cannot be split counts as
/// one part with one row that holds everything.
class Task {
 public:
  /// How the task uses one buffer. Operands that name the same buffer share a Use.
  struct Use {
    std::string buffer;
    /// The value before the step, or null if the step only writes the buffer.
    ShardedValuePtr before;
    /// The value after the step, or null if the step only reads the buffer.
    ShardedValuePtr after;
    Role role = Role::rows;
    std::unique_ptr<Reduction> reduction;
    /// Whether the parts' results are combined and the kernel stores them without reading the
    /// buffer.
    bool is_overwritten = false;

    const TensorType& type() const { return (after ? after : before)->type(); }
    /// Whether a part needs the old elements, rather than only room for the new ones.
    bool loads() const { return before && role != Role::sum && !is_overwritten; }
    /// Copies `elements` of the old value into `piece`.
    void load(const Piece& piece, Range elements, platform::ThreadPool& pool) const;
  };

  /// Gives each written buffer a new value, which the task fills when it runs. `snapshot` is the
  /// one that `variables` returned for this step.
  Task(const plan::PlannedStep& step, std::shared_ptr<launch::BoundStep> bound,
       const std::vector<steps::Buffer*>& operands, const RunContext& context,
       ModuleVariables& variables, ModuleVariables::Snapshot snapshot);

  const plan::PlannedStep& step() const { return *step_; }
  bool splits() const { return bound_->rows && obstacle_.empty(); }
  /// Says why a step that asks to be split has to run whole. It is empty if nothing prevents the
  /// split.
  const std::string& obstacle() const { return obstacle_; }
  size_t rows() const { return splits() ? *bound_->rows : 1; }
  size_t halo() const { return splits() ? bound_->halo : 0; }
  bool writes_variables() const { return effects_.writes_variables; }
  /// Whether the parts' results for some output are combined by a sum, a minimum or a maximum.
  bool reduces() const;
  const std::vector<Use>& uses() const { return uses_; }

  /// The rows that this rank computes.
  Range own_rows() const { return share(rows(), cluster_->rank, cluster_->size); }
  /// Fetches from other ranks the input rows within `halo` of this rank's own. It skips the values
  /// for which `exists` is false, and passes `settle` on to borrow().
  void borrow_inputs(size_t halo, const std::function<void()>& settle,
                     const std::function<bool(const ShardedValue&)>& exists) const;

  /// Returns the elements of a buffer that the given rows of the step need.
  Range elements(const Use& use, Range rows) const;

  /// Binds the step to the rows of `window`. Its arguments may read elements of the buffers as they
  /// were before the step.
  std::shared_ptr<launch::BoundStep> part(Range window) const;

  /// Runs `part`, which covers `window`, to compute the rows `own`. `pieces` are in the order of
  /// uses(). This function allocates the piece of each use that is not loaded.
  void run(StepStream& step_stream, launch::BoundStep& part, Range own, Range window,
           const std::vector<Piece*>& pieces);

  /// Call begin_reductions() before the first part runs, and end_reductions() after the last.
  void begin_reductions();
  void end_reductions();

  /// Shortens the bounded outputs to their real first extents, after the task has run.
  void apply_extents(steps::Buffers& buffers);

 private:
  void find_obstacle();
  void add_uses(const std::vector<steps::Buffer*>& operands);
  void start_piece(const Use& use, const Piece& piece, bool is_first_part) const;

  const plan::PlannedStep* step_;
  const Cluster* cluster_;
  platform::ThreadPool* pool_;
  std::shared_ptr<launch::BoundStep> bound_;
  launch::HiddenEffects effects_;
  std::string obstacle_;
  ModuleVariables* variables_;
  ModuleVariables::Snapshot snapshot_;
  std::vector<Use> uses_;
  std::vector<size_t> use_of_operand_;
  /// The real first extent of each bounded output, by operand index.
  std::map<size_t, int64_t> extents_;
};

}  // namespace kerndock::run
