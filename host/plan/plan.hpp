#pragma once

#include <memory>
#include <set>

#include "core/config.hpp"
#include "loader/plugin_set.hpp"
#include "steps/action.hpp"

namespace kerndock::plan {

class Tunable;

/// One step of a plan: an action, such as an op, a kernel or an `eval`, or a repeat with its body.
struct PlannedStep {
  const job::Step* spec = nullptr;
  /// The step's name in messages, such as "steps[1] (vector.add)".
  std::string label;
  /// The step's name in the report.
  std::string name;
  /// The buffers and vars that the step reads, and the buffers that it writes. A repeat's sets
  /// include those of its body.
  std::set<std::string> reads;
  std::set<std::string> writes;
  /// The buffers that the step passes to its ops and kernels, or swaps.
  std::set<std::string> operand_names;
  /// The names that nothing uses after this step. Only steps outside any repeat have them. See
  /// Plan.
  std::vector<std::string> last_uses;
  /// Whether every run enqueues the same work and does nothing else, so that a graph can replay it.
  bool replayable = false;

  // These members are for a step with an action. A repeat's action is null.
  std::shared_ptr<const steps::Action> action;
  /// The step's index among all steps with actions, in the job's order.
  size_t number = 0;
  /// Whether its values use a repeat's index or a buffer's elements, so that every run binds it
  /// anew.
  bool varies = false;
  /// What can be tuned in the step. This is null unless the step has a "tune" key, or its op has
  /// stored results or is being tuned.
  std::shared_ptr<const Tunable> tunable;
  Config config;
  /// Whether `config` came from the store of tuning results.
  bool is_tuned = false;

  /// What the step computes, with the types that planning has found. It is null unless the step may
  /// be fused.
  std::shared_ptr<const fusion::Graph> graph;
  /// For a fused step, the steps that it stands for.
  std::vector<PlannedStep> members;

  // These members are for a repeat.
  std::vector<PlannedStep> body;
  /// Whether the repeat's count or condition reads a buffer's elements.
  bool looks_into_buffers = false;
  /// The names that the count and the condition read, and those that are swapped.
  std::set<std::string> loop_names;
  /// The count, as far as planning can tell it.
  size_t passes = 0;

  /// Whether the op's host reference has to run in place of its kernels on `device`.
  bool stands_in(const device::Info& device) const { return !device.can_run(action->gpu_only); }
};

/// One of a job's checks, with its tolerances evaluated and its expected file opened.
struct PlannedCheck {
  const job::Check* spec = nullptr;
  /// The expected elements of a "values" or "file" check. Other checks compute theirs later.
  SourcePtr expected;
  double rtol = 0;
  double atol = 0;
  /// The expected values before they were rounded to a float dtype in which they may overflow.
  SourcePtr unrounded_values;
  /// The path of the expected file, if there is one.
  std::filesystem::path path;
};

/// Returns the dtype that holds what would overflow `dtype`: float64 or complex128. Returns nullopt
/// for those two themselves, and for the integers.
std::optional<DType> wider_float(DType dtype);

/// One of a job's outputs, with its path and options evaluated.
struct PlannedOutput {
  /// What is at the output's path before the job runs.
  enum class Replaces { nothing, other_file, input };

  const job::Output* spec = nullptr;
  std::filesystem::path path;
  formats::WriteOptions options;
  TensorType type;
  /// The size of the file, if that is known.
  std::optional<size_t> bytes;
  /// The index of its file among the job's output files. Several outputs may share a file.
  size_t file = 0;
  Replaces replaces = Replaces::nothing;
};

/// A job with everything settled that can be settled, or refused, before any work on a device.
///
/// The plan also knows how long each buffer is live, so that a run can free it early and a streamed
/// run need not download it. The planner walks the outermost steps backwards, starting with the
/// names in `results`. The first step that it meets which reads or writes another name is that
/// name's last use. A repeat counts as one step, because its next pass may need any of its buffers.
/// For example, if only `d` is an output:
///
///     steps[0]   b = f(a)      last_uses: none
///     steps[1]   c = g(a, b)   last_uses: a, b
///     steps[2]   d = h(c)      last_uses: c
struct Plan {
  std::unique_ptr<const job::Job> job;
  std::unique_ptr<const steps::Variables> variables;
  std::unique_ptr<const steps::InitialBuffers> buffers;
  /// The type of each buffer after the last step.
  std::map<std::string, TensorType> final_types;
  /// The buffers whose shapes may, at some step, depend on what earlier steps compute.
  std::set<std::string> open_shapes;
  std::vector<PlannedStep> steps;
  /// The same steps as the devices run them, if fuse_steps() has joined some, and otherwise empty.
  std::vector<PlannedStep> fused_steps;
  /// The number of steps with actions, including those inside repeats. Fused steps come on top.
  size_t step_count = 0;
  std::vector<PlannedCheck> checks;
  std::vector<PlannedOutput> outputs;
  /// The names that checks and outputs need after the last step.
  std::set<std::string> results;
  /// The steps that must run again for checks against the references.
  std::set<const PlannedStep*> reference_steps;

  const std::vector<PlannedStep>& steps_to_run() const {
    return fused_steps.empty() ? steps : fused_steps;
  }
};

/// What planning needs from the host.
struct PlanContext {
  loader::PluginSet& plugins;
  std::vector<std::filesystem::path> plugin_dirs;
  std::string plugin_dirs_option;
  loader::ModuleContext modules;
  const Observer& observer;
  bool ignores_stored_tuning = false;
  /// Whether the plan is for tuning. Then every op is tunable, and a default that does not compile
  /// gives way to another configuration.
  bool is_tuning = false;
};

/// Loads a job's plugins, compiles its modules and checks its steps, checks and outputs. Throws at
/// the first mistake.
Plan make_plan(job::Job job, const steps::Settings& settings, const PlanContext& context);

/// Gives the buffers that `bound` writes their types. A shape is marked provisional if it may turn
/// out differently in the run or in another pass: if `varies` is set, a value was guessed, an
/// input's shape is provisional, or the output is bounded.
void shape_outputs(const launch::BoundStep& bound, bool varies, steps::Buffers& buffers);

/// Calls `visit` for each step with an action, in order. A fused step comes before its members.
void for_each_action(const std::vector<PlannedStep>& steps,
                     const std::function<void(const PlannedStep&)>& visit);

}  // namespace kerndock::plan
