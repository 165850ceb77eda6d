#include "run/step_stream.hpp"

#include <algorithm>
#include <array>

#include "core/finding.hpp"
#include "core/text.hpp"
#include "device/nvtx.hpp"
#include "device/transfer.hpp"
#include "launch/input_guard.hpp"

namespace kerndock::run {
namespace {

/// The largest input of an op that is guarded on a GPU outside a sanitized run. A streamed chunk is
/// smaller than this, and this much crosses the bus twice in about a millisecond.
constexpr size_t largest_guarded_input = size_t{8} << 20;

}  // namespace

StepStream::StepStream(device::Stream& stream, const RunContext& context)
    : stream_(stream),
      context_(context),
      launcher_({.by_reference = context.mode == Mode::references}),
      clock_(stream, context.plan.step_count, context.trace),
      has_run_(context.plan.step_count) {}

std::map<size_t, int64_t> StepStream::run(const plan::PlannedStep& step, launch::BoundStep& bound,
                                          const std::vector<std::byte*>& addresses,
                                          const std::set<size_t>& copies) {
  context_.observer.activity(step.label);
  const device::NamedRange range(step.name);
  try {
    return launch(step, bound, addresses, copies);
  } catch (const fusion::CheckFailure&) {  // It may be an earlier step's, and names that itself.
    collect_findings(step);
    throw;
  } catch (const Error& error) {
    collect_findings(step);
    throw Error(error.kind(), fmt::format("{}: {}", step.label, error.what()));
  }
}

std::map<size_t, int64_t> StepStream::launch(const plan::PlannedStep& step,
                                             launch::BoundStep& bound,
                                             const std::vector<std::byte*>& addresses,
                                             const std::set<size_t>& copies) {
  // Waiting around the first run lets a fault name its step, and costs a loop nothing.
  const bool first_run = !has_run_[step.number];
  if (first_run && !unsettled_.empty()) settle();
  unsettled_.insert(step.number);
  if (first_run) launcher_.prepare(stream_, bound);
  const launch::InputGuard guard(stream_, bound, addresses, inputs_to_guard(step, bound, copies));
  if (context_.before_launch) context_.before_launch(step, bound, addresses);
  clock_.start();
  launcher_.enqueue(stream_, bound, addresses);
  clock_.stop(step.number, step.name);

  const bool has_bounded_output = std::ranges::any_of(bound.operands, &launch::Operand::bounded);
  if (first_run || has_bounded_output || context_.mode == Mode::sanitized) settle();
  collect_findings(step);
  for (const size_t operand : guard.changed())
    report_changed_input(step, bound, operand, copies.contains(operand));
  note_launch(step, bound);

  std::map<size_t, int64_t> extents;
  for (size_t index = 0; index < bound.operands.size(); ++index) {
    if (bound.operands[index].bounded) extents[index] = launcher_.read_extent(bound, index);
  }
  return extents;
}

/// Returns the read-only operands to checksum around a run. On emu a checksum costs little beside
/// the kernel, so every input is worth it. On a GPU it costs two downloads, so a kernel's input is
/// guarded only if the code may write it, and an op's input only in the op's first run.
std::vector<size_t> StepStream::inputs_to_guard(const plan::PlannedStep& step,
                                                const launch::BoundStep& bound,
                                                const std::set<size_t>& copies) const {
  const bool is_sanitized = context_.mode == Mode::sanitized;
  if (!is_sanitized && copies.empty()) return {};
  const auto is_worth_guarding = [&](size_t index) {
    if (bound.module() == nullptr && bound.call() == nullptr) return false;  // The host wrote it.
    if (device().info().kind == device::Kind::emu) return true;
    if (bound.module() != nullptr) return bound.hidden_effects().may_write.contains(index);
    return !has_run_[step.number] &&
           (is_sanitized || bound.operands[index].type.bytes() <= largest_guarded_input);
  };
  std::vector<size_t> inputs;
  for (size_t index = 0; index < bound.operands.size(); ++index) {
    if (bound.writes_buffer_of(index)) continue;
    if ((is_sanitized || copies.contains(index)) && is_worth_guarding(index))
      inputs.push_back(index);
  }
  return inputs;
}

void StepStream::report_changed_input(const plan::PlannedStep& step, const launch::BoundStep& bound,
                                      size_t operand, bool is_copy) {
  const bool is_op = bound.module() == nullptr;
  const std::string fault =
      fmt::format("it writes to \"{}\", which is {}", bound.operands[operand].buffer,
                  is_op ? "one of the op's inputs" : "passed as const or listed under \"whole\"");
  // On emu the sanitizer has already named the line of a kernel's write.
  const bool is_known = std::ranges::any_of(findings_, [&](const Finding& finding) {
    return finding.kind == FindingKind::const_write && finding.message.starts_with(step.label) &&
           finding.message.find('"' + bound.operands[operand].buffer + '"') != std::string::npos;
  });
  if (context_.mode == Mode::sanitized && !is_known) {
    findings_.push_back(
        {FindingKind::const_write, {}, 0, fmt::format("{}: {}", step.label, fault)});
  }
  if (!is_copy) return;
  if (is_op) throw device_error("{}, and a split job cannot keep that; declare it InOut", fault);
  throw input_error(
      "{}, and the parts of a split step cannot keep that; list it under \"rows\", \"sum\", "
      "\"min\" or \"max\", or remove \"split\"",
      fault);
}

void StepStream::run_merged(std::span<const size_t> steps, const std::string& label,
                            const std::string& name, const std::function<void()>& launch) {
  context_.observer.activity(label);
  const device::NamedRange range(name);
  for (const size_t step : steps) {
    unsettled_.insert(step);
    clock_.merge(step);
  }
  at(label, [&] {
    clock_.start();
    launch();
    clock_.stop(std::nullopt, name);
  });
}

void StepStream::note_launch(const plan::PlannedStep& step, const launch::BoundStep& bound) {
  if (launch::has_dropped_guesses(bound)) with_dropped_guesses_.insert(step.number);
  if (has_run_[step.number]) return;
  has_run_[step.number] = true;
  const std::vector<std::string> keys = launch::ignored_launch_keys(bound);
  if (keys.empty()) return;
  context_.observer.log(LogLevel::warning,
                        fmt::format("{}: the op does not use the launch's \"{}\"", step.label,
                                    join(keys, "\" and \"")));
}

void StepStream::settle() {
  device().activate();
  stream_.synchronize();
  unsettled_.clear();
  launcher_.throw_failed_check();
}

void StepStream::collect_findings(const plan::PlannedStep& step) {
  if (context_.mode != Mode::sanitized) return;
  device().sanitizer().name_step(step.label);
  for (Finding& finding : device().sanitizer().take_findings(stream_)) {
    finding.message = fmt::format("{}: {}", step.label, finding.message);
    findings_.push_back(std::move(finding));
  }
}

void StepStream::report_findings() {
  merge_findings(context_.outcome.findings, findings_);
  findings_.clear();
}

/// Streams work side by side, so the slowest one sets the time.
void StepStream::report_steps() {
  device().activate();
  RunOutcome& outcome = context_.outcome;
  outcome.ms = std::max(outcome.ms.value_or(0), clock_.total());
  for (size_t step = 0; step < outcome.steps.size(); ++step) {
    std::optional<double>& ms = outcome.steps[step].ms;
    if (const auto own = clock_.of_step(step)) ms = std::max(ms.value_or(0), *own);
  }
  for (const size_t step : with_dropped_guesses_) outcome.steps[step].has_dropped_guesses = true;
}

void load(device::Stream& stream, const std::string& name, const steps::InitialBuffer& contents,
          size_t first, size_t count, std::byte* to, platform::ThreadPool& pool) {
  if (count == 0) return;
  const size_t element_size = size_of(contents.source->type().dtype);
  at(fmt::format("buffer \"{}\"", name), [&] {
    if (contents.kind == steps::InitialBuffer::Kind::undefined) {
      stream.device().sanitizer().mark_undefined(to, count * element_size, {});
    } else if (contents.kind == steps::InitialBuffer::Kind::constant) {
      alignas(16) std::array<std::byte, 16> element{};
      contents.source->read(0, 1, element.data());
      stream.fill(to, std::span(element).first(element_size), count);
    } else {
      device::upload(stream, *contents.source, first, count, to, pool);
    }
  });
}

void place(steps::Buffer& buffer, const std::string& name, device::Stream& stream,
           platform::ThreadPool& pool) {
  buffer.memory = buffer.room_on(stream, name);
  load(stream, name, *buffer.initial, 0, buffer.type.size(), buffer.memory.get(), pool);
}

}  // namespace kerndock::run
