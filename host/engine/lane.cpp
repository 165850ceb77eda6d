#include "engine/lane.hpp"

#include <algorithm>
#include <array>

#include "device/nvtx.hpp"
#include "device/transfer.hpp"
#include "engine/findings.hpp"
#include "engine/input_guard.hpp"

namespace kerndock::engine {
namespace {

/// A streamed chunk is smaller than this, and it passes the bus twice in about a millisecond.
constexpr size_t largest_guarded_input = size_t{8} << 20;

}  // namespace

Lane::Lane(device::Device& device, const RunContext& context)
    : device_(device),
      context_(context),
      clock_(device, context.plan.step_count, context.report.trace.get()),
      has_run_(context.plan.step_count) {}

std::map<size_t, int64_t> Lane::run(const PlannedStep& step, Work& work,
                                    const std::vector<std::byte*>& addresses,
                                    const std::set<size_t>& copies) {
  context_.observer.activity(step.label);
  const device::NamedRange range(step.name);
  try {
    return launch(step, work, addresses, copies);
  } catch (const Error& error) {
    collect_findings(step);
    throw Error(error.kind(), fmt::format("{}: {}", step.label, error.what()));
  }
}

std::map<size_t, int64_t> Lane::launch(const PlannedStep& step, Work& work,
                                       const std::vector<std::byte*>& addresses,
                                       const std::set<size_t>& copies) {
  std::vector<Placement> placements;
  std::map<size_t, device::Memory> counters;
  for (size_t index = 0; index < addresses.size(); ++index) {
    placements.push_back({addresses[index]});
    if (!work.operands[index].bounded) continue;
    std::byte* counter = (counters[index] = device_.allocate(8, {"extent", 8})).get();
    device_.fill(counter, std::array<std::byte, 8>{}, 1);
    placements.back().extent = reinterpret_cast<int64_t*>(counter);
  }

  // Waiting around the first run lets a fault name its step, and costs a loop nothing.
  const bool first_run = !has_run_[step.number];
  if (first_run && !unsettled_.empty()) settle();
  unsettled_.insert(step.number);
  const bool by_reference = context_.mode == Mode::references || step.stands_in(device_.info());
  if (first_run && !by_reference) work.warm_up(device_);
  const InputGuard guard(device_, work, addresses, inputs_to_guard(step, work, copies));
  clock_.start();
  by_reference ? work.run_reference(placements) : work.run(device_, placements);
  clock_.stop(step.number, step.name);

  if (first_run || !counters.empty() || context_.mode == Mode::sanitized) settle();
  collect_findings(step);
  for (const size_t operand : guard.changed())
    report_changed_input(step, work, operand, copies.contains(operand));
  for (size_t index = 0; index < addresses.size() && by_reference; ++index) {
    const Operand& operand = work.operands[index];
    if (operand.written) device_.mark_defined(addresses[index], operand.type.bytes());
  }
  warn_of(step, work);

  std::map<size_t, int64_t> extents;
  for (const auto& [index, counter] : counters) {
    const Operand& operand = work.operands[index];
    device_.download(counter.get(), sizeof(int64_t), &extents[index]);
    if (extents[index] < 0 || extents[index] > operand.type.shape[0]) {
      throw device_error("it gives \"{}\" the extent {}, but planned at most {}", operand.buffer,
                         extents[index], operand.type.shape[0]);
    }
  }
  return extents;
}

/// On emu a checksum costs little beside the kernel, so every input is guarded. On a GPU it costs
/// two downloads: a kernel's input is guarded if the code may write it, and an op's in its first
/// run.
std::vector<size_t> Lane::inputs_to_guard(const PlannedStep& step, const Work& work,
                                          const std::set<size_t>& copies) const {
  const bool is_sanitized = context_.mode == Mode::sanitized;
  if (!is_sanitized && copies.empty()) return {};
  const auto is_worth_guarding = [&](size_t index) {
    if (device_.info().kind == device::Kind::emu) return true;
    if (work.module() != nullptr) return work.hidden_effects().may_write.contains(index);
    return !has_run_[step.number] &&
           (is_sanitized || work.operands[index].type.bytes() <= largest_guarded_input);
  };
  std::vector<size_t> inputs;
  for (size_t index = 0; index < work.operands.size(); ++index) {
    const bool is_written = std::ranges::any_of(work.operands, [&](const Operand& other) {
      return other.written && other.buffer == work.operands[index].buffer;
    });
    if (!is_written && (is_sanitized || copies.contains(index)) && is_worth_guarding(index))
      inputs.push_back(index);
  }
  return inputs;
}

void Lane::report_changed_input(const PlannedStep& step, const Work& work, size_t operand,
                                bool is_copy) {
  const bool is_op = work.module() == nullptr;
  const std::string fault =
      fmt::format("it writes to \"{}\", which is {}", work.operands[operand].buffer,
                  is_op ? "one of the op's inputs" : "passed as const or listed under \"whole\"");
  if (context_.mode == Mode::sanitized) {
    findings_.push_back(
        {device::FindingKind::const_write, {}, 0, fmt::format("{}: {}", step.label, fault)});
  }
  if (!is_copy) return;
  if (is_op) throw device_error("{}, and a split job cannot keep that; declare it InOut", fault);
  throw input_error(
      "{}, and the parts of a split step cannot keep that; list it under \"rows\", \"sum\", "
      "\"min\" or \"max\", or remove \"split\"",
      fault);
}

void Lane::run_merged(std::span<const size_t> steps, const std::string& label,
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

void Lane::warn_of(const PlannedStep& step, const Work& work) {
  if (has_run_[step.number]) return;
  has_run_[step.number] = true;
  if (const std::string warning = work.warning(); !warning.empty())
    context_.observer.log(LogLevel::warning, fmt::format("{}: {}", step.label, warning));
}

void Lane::settle() {
  device_.activate();
  device_.synchronize();
  unsettled_.clear();
}

void Lane::collect_findings(const PlannedStep& step) {
  if (context_.mode != Mode::sanitized) return;
  for (device::Finding& finding : device_.take_findings()) {
    finding.message = fmt::format("{}: {}", step.label, finding.message);
    findings_.push_back(std::move(finding));
  }
}

void Lane::report_findings() {
  merge_findings(context_.report.findings, findings_, [](const device::Finding& one) {
    return std::tie(one.kind, one.file, one.line, one.message);
  });
  findings_.clear();
}

/// Lanes work side by side, so the slowest sets the time.
void Lane::report_times() {
  device_.activate();
  Report& report = context_.report;
  report.ms = std::max(report.ms.value_or(0), clock_.total());
  for (size_t step = 0; step < report.steps.size(); ++step) {
    std::optional<double>& ms = report.steps[step].ms;
    if (const auto own = clock_.of_step(step)) ms = std::max(ms.value_or(0), *own);
  }
}

void load(device::Device& device, const std::string& name, const InitialBuffer& contents,
          size_t first, size_t count, std::byte* to, platform::ThreadPool& pool) {
  if (count == 0) return;
  const size_t element_size = size_of(contents.source->type().dtype);
  at(fmt::format("buffer \"{}\"", name), [&] {
    if (contents.kind == InitialBuffer::Kind::undefined) {
      device.mark_undefined(to, count * element_size);
    } else if (contents.kind == InitialBuffer::Kind::constant) {
      alignas(16) std::array<std::byte, 16> element{};
      contents.source->read(0, 1, element.data());
      device.fill(to, std::span(element).first(element_size), count);
    } else {
      device::upload(device, *contents.source, first, count, to, pool);
    }
  });
}

void place(Buffer& buffer, const std::string& name, device::Device& device,
           platform::ThreadPool& pool) {
  buffer.memory = buffer.room_on(device, name);
  load(device, name, *buffer.initial, 0, buffer.type.size(), buffer.memory.get(), pool);
}

}  // namespace kerndock::engine
