#pragma once

#include <memory>
#include <set>

#include "core/config.hpp"
#include "loader/plugin_set.hpp"
#include "steps/action.hpp"

namespace kerndock::plan {

class Tunable;

struct PlannedStep {
  const job::Step* spec = nullptr;
  /// "steps[1] (vector.add)"
  std::string label;
  /// For the report.
  std::string name;
  /// The buffers and vars that it reads, and the buffers that it writes; a repeat's include its
  /// body's.
  std::set<std::string> reads;
  std::set<std::string> writes;
  /// Those of them that its ops and kernels are given, or that it swaps.
  std::set<std::string> operand_names;
  /// For a step outside any repeat: the names that nothing uses after it.
  std::vector<std::string> last_uses;
  /// Every run of it enqueues the same work, and does nothing else.
  bool replayable = false;

  // An op or a kernel:
  std::shared_ptr<const steps::Action> action;
  size_t number = 0;  // among all of those, in the job's order
  /// Its values use a repeat's index or a buffer's elements, so every run binds it anew.
  bool varies = false;
  /// Null unless the step has a "tune" key, or its op has results stored or is being tuned.
  std::shared_ptr<const Tunable> tunable;
  Config config;
  bool is_tuned = false;  // whether that came from the store

  // A repeat:
  std::vector<PlannedStep> body;
  bool looks_into_buffers = false;

  /// Whether the op's reference has to do for its kernels.
  bool stands_in(const device::Info& device) const {
    return action->gpu_only && device.kind == device::Kind::emu;
  }
};

struct PlannedCheck {
  const job::Check* spec = nullptr;
  SourcePtr expected;  // for values and a file
  double rtol = 0;
  double atol = 0;
  /// The expected values before they were rounded to a float dtype in which they may overflow.
  SourcePtr unrounded_values;
  std::filesystem::path path;  // of the expected file
};

/// The dtype that holds what would overflow `dtype`: float64 or complex128. Gives nothing for those
/// two themselves, and for the integers.
std::optional<DType> wider_float(DType dtype);

struct PlannedOutput {
  enum class Replaces { nothing, other_file, input };

  const job::Output* spec = nullptr;
  std::filesystem::path path;
  formats::WriteOptions options;
  TensorType type;
  std::optional<size_t> bytes;  // of the file, where that is known
  size_t file = 0;              // among the job's output files, which outputs may share
  Replaces replaces = Replaces::nothing;
};

/// Everything that can be settled, and refused, before any work on a device.
struct Plan {
  std::unique_ptr<const job::Job> job;
  std::unique_ptr<const steps::Variables> variables;
  std::unique_ptr<const steps::InitialBuffers> buffers;
  std::map<std::string, TensorType> final_types;
  /// The buffers whose shapes may, at some step, depend on what earlier steps compute.
  std::set<std::string> open_shapes;
  std::vector<PlannedStep> steps;
  size_t step_count = 0;
  std::vector<PlannedCheck> checks;
  std::vector<PlannedOutput> outputs;
  /// What checks and outputs need after the last step.
  std::set<std::string> results;
  /// The steps that must run again for checks against the references.
  std::set<const PlannedStep*> reference_steps;
};

struct PlanContext {
  loader::PluginSet& plugins;
  std::vector<std::filesystem::path> plugin_dirs;
  std::string plugin_dirs_option;
  loader::ModuleContext modules;
  const Observer& observer;
  bool ignores_stored_tuning = false;
  /// Every op is tunable, and a default that does not compile gives way to another configuration.
  bool is_tuning = false;
};

Plan make_plan(job::Job job, const steps::Settings& settings, const PlanContext& context);

/// Gives the buffers that `work` writes their types. Their shapes are provisional if they may come
/// out otherwise in the run, or in another pass: if `varies`, or if what they follow from is.
void shape_outputs(const launch::BoundStep& work, bool varies, steps::Buffers& buffers);

/// Calls `visit` for each op and kernel, in the job's order.
void for_each_action(const std::vector<PlannedStep>& steps,
                     const std::function<void(const PlannedStep&)>& visit);

}  // namespace kerndock::plan
