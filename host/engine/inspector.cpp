#include "engine/inspector.hpp"

#include <array>

#include "core/number.hpp"
#include "core/parse_all.hpp"
#include "core/text.hpp"
#include "device/emu/emu_device.hpp"

namespace kerndock::engine {
namespace {

/// Turns an index for each axis, or one flat index, into a flat index.
size_t flat_index(const std::string& name, const std::vector<int64_t>& indexes,
                  const TensorType& type) {
  const bool is_flat = indexes.size() == 1;
  const Shape shape = is_flat ? Shape{static_cast<int64_t>(type.size())} : type.shape;
  bool is_inside = indexes.size() == shape.size();
  size_t flat = 0;
  for (size_t axis = 0; is_inside && axis < shape.size(); ++axis) {
    is_inside = indexes[axis] >= 0 && indexes[axis] < shape[axis];
    flat = flat * shape[axis] + indexes[axis];
  }
  if (is_inside) return flat;
  if (type.size() == 0) throw input_error("\"{}\" has no elements", name);
  throw input_error("\"{}\" is {}, so give an index from 0 to {}{}", name, to_string(type),
                    type.size() - 1, type.shape.size() > 1 ? ", or one within each axis" : "");
}

/// Parses "out[17]", "out[3, 4]" or "out[3][4]" into a buffer's name and a flat index.
std::pair<std::string, size_t> parse_element(std::string_view text, const plan::Plan& plan) {
  text = trim_space(text);
  const auto malformed = [] { return input_error("give a buffer and an index, as in 'out[17]'"); };
  size_t open = text.find('[');
  for (size_t next = open; next != text.npos; next = text.find('[', next + 1)) {
    if (plan.final_types.contains(std::string(text.substr(0, next)))) open = next;
  }
  if (open == text.npos || !text.ends_with(']')) throw malformed();
  const std::string name(trim_space(text.substr(0, open)));
  const auto type = plan.final_types.find(name);
  if (type == plan.final_types.end()) {
    std::vector<std::string> known;
    known.reserve(plan.final_types.size());
    for (const auto& entry : plan.final_types) known.push_back(entry.first);
    throw input_error("{}", unknown_name("buffer", name, known));
  }
  const std::string list = replace_each(text.substr(open + 1, text.size() - open - 2), "][", ",");
  std::vector<int64_t> indexes;
  for (const std::string& part : split(list, ',')) {
    if (parse_all(trim_space(part), indexes.emplace_back()) != std::errc{}) throw malformed();
  }
  return {name, flat_index(name, indexes, type->second)};
}

void add_swapped_names(const std::vector<plan::PlannedStep>& steps, std::set<std::string>& names) {
  for (const plan::PlannedStep& step : steps) {
    if (step.action) continue;
    for (const auto& [first, second] : std::get<job::Repeat>(step.spec->action).swaps) {
      names.insert({first.text, second.text});
    }
    add_swapped_names(step.body, names);
  }
}

/// Returns the text of a step's module, if it stands in the job.
std::string_view inline_source_of(const plan::PlannedStep& step) {
  const auto* module = std::get_if<job::ModuleStep>(&step.spec->action);
  return module != nullptr && module->source ? *module->source : std::string_view();
}

std::string_view flag_of(const RunRequest& request) {
  return request.profile ? "profile" : request.explain ? "--explain" : "--first-nan";
}

}  // namespace

Inspector::Inspector(const RunRequest& request, plan::Plan& plan, run::Devices& devices,
                     const run::Cluster& cluster)
    : request_(request) {
  const std::vector<device::Info>& chosen = devices.chosen();
  if (chosen.size() != 1 || chosen[0].kind != device::Kind::emu || cluster.size != 1) {
    throw input_error("{} needs the whole job on one emu; run it with --device emu",
                      flag_of(request));
  }
  if (request.sanitize) {
    throw input_error("{} and --sanitize each need a run of their own", flag_of(request));
  }
  ptx::TraceQuestion question{.stops_at_nan = request.first_nan};
  if (request.explain) {
    std::tie(explained_buffer_, question.index) =
        at("--explain " + *request.explain, [&] { return parse_element(*request.explain, plan); });
    // After a swap, what was written under one name is found under another.
    add_swapped_names(plan.steps, question.buffers);
    if (!question.buffers.contains(explained_buffer_)) question.buffers = {explained_buffer_};
    for (plan::PlannedStep& step : plan.steps) std::erase(step.last_uses, explained_buffer_);
  }
  emu_ = &static_cast<device::EmuDevice&>(devices.open()[0]->device());
  if (request.profile) emu_->instruments().profiler = &profiler_.emplace();
  if (request.is_traced()) emu_->instruments().tracer = &tracer_.emplace(std::move(question));
}

Inspector::~Inspector() { emu_->instruments() = {}; }

void Inspector::follow(run::RunContext& context) {
  if (profiler_) {
    context.before_launch = [this](const plan::PlannedStep& step, const launch::BoundStep&,
                                   launch::BoundStep::Addresses) {
      collect_counts();
      running_source_ = inline_source_of(step);
    };
  }
  if (!tracer_) return;
  context.before_launch = [this, &context](const plan::PlannedStep& step,
                                           const launch::BoundStep& bound,
                                           launch::BoundStep::Addresses addresses) {
    if (context.outcome.streamed) {
      throw input_error("{} needs the whole job in memory; give it a smaller size or more memory",
                        flag_of(request_));
    }
    ptx::TracedStep traced{step.label};
    for (const launch::Operand& operand : bound.operands) {
      traced.buffers.push_back({operand.buffer,
                                reinterpret_cast<uintptr_t>(addresses[traced.buffers.size()]),
                                operand.type.bytes(), operand.type.dtype});
    }
    tracer_->begin_step(std::move(traced));
  };
}

/// A run waits for each step's first launch to end. A kernel that is counted for the first time
/// therefore belongs to the step that was launched last.
void Inspector::collect_counts() {
  inspection::Profile counts = profiler_->take();
  for (inspection::KernelProfile& kernel : counts.kernels) kernel.inline_source = running_source_;
  profile_.add(std::move(counts));
}

bool Inspector::report_nan(results::Report& report) const {
  if (tracer_) report.first_nan = tracer_->first_nan();
  if (report.first_nan) report.failure = "--first-nan: " + headline(*report.first_nan);
  return report.first_nan.has_value();
}

void Inspector::report_results(const steps::Buffers& buffers, results::Report& report) {
  if (profiler_) {
    collect_counts();
    report.profile = std::move(profile_);
    // A time that was taken while counting would only mislead.
    report.ms.reset();
    for (results::StepReport& step : report.steps) step.ms.reset();
  }
  if (!request_.explain) return;
  const steps::Buffer& buffer = buffers.get(explained_buffer_, "--explain");
  const size_t index = at("--explain " + *request_.explain, [&] {
    return flat_index(explained_buffer_, {static_cast<int64_t>(tracer_->question.index)},
                      buffer.type);
  });
  alignas(16) std::array<std::byte, 16> element{};
  buffers.source(explained_buffer_)->read(index, 1, element.data());
  report.explanation = {explained_buffer_, index,
                        format_element(buffer.type.dtype, element.data())};
  if (!buffer.memory) return;
  tracer_->list_writes(
      reinterpret_cast<uintptr_t>(buffer.memory.get()) + index * size_of(buffer.type.dtype),
      *report.explanation);
}

void suggest_explaining(const RunRequest& request, results::Report& report) {
  const bool is_one_emu = report.devices.size() == 1 && report.devices[0].kind == device::Kind::emu;
  if (!is_one_emu || report.streamed || request.explain) return;
  for (results::CheckReport& check : report.checks) {
    if (check.failure.empty() || !check.worst_index) continue;
    check.hint = fmt::format("--explain '{}[{}]'", replace_each(check.buffer, "'", "'\\''"),
                             *check.worst_index);
  }
}

}  // namespace kerndock::engine
