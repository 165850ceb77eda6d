#include "engine/executor.hpp"

#include <algorithm>
#include <numeric>

#include "core/text.hpp"
#include "device/transfer.hpp"

namespace kerndock::engine {
namespace {

/// For each step, the names that nothing uses after it.
std::vector<std::vector<std::string>> last_uses(const Plan& plan) {
  std::set<std::string> used_later = plan.results;
  std::vector<std::vector<std::string>> ends(plan.steps.size());
  for (size_t index = ends.size(); index-- > 0;) {
    for (const auto* names : {&plan.steps[index].reads, &plan.steps[index].writes}) {
      for (const std::string& name : *names) {
        if (used_later.insert(name).second) ends[index].push_back(name);
      }
    }
  }
  return ends;
}

}  // namespace

Executor::Executor(const Plan& plan, device::Device& device, platform::ThreadPool& pool,
                   const Observer& observer, Mode mode, Report& report)
    : plan_(plan),
      device_(device),
      pool_(pool),
      observer_(observer),
      mode_(mode),
      report_(report),
      buffers_(*plan.buffers, &device),
      bound_(plan.step_count),
      clock_(device, plan.step_count) {}

void Executor::run() {
  const auto ends = last_uses(plan_);
  for (size_t index = 0; index < plan_.steps.size(); ++index) {
    run(plan_.steps[index]);
    for (const std::string& name : ends[index]) {
      if (buffers_.find(name) != nullptr) buffers_.get(name, {}).memory.reset();
    }
  }
  device_.synchronize();
  const std::vector<double>& milliseconds = clock_.milliseconds();
  for (size_t step = 0; step < milliseconds.size(); ++step)
    report_.steps[step].ms = milliseconds[step];
  report_.ms = std::accumulate(milliseconds.begin(), milliseconds.end(), 0.0);
  if (mode_ == Mode::sanitized) find_unwritten_results();
}

void Executor::run(const PlannedStep& step) {
  if (mode_ == Mode::references && !plan_.reference_steps.contains(&step)) return;
  step.action ? run_action(step) : run_repeat(step);
}

Scope Executor::scope(bool looks_into_buffers) {
  if (looks_into_buffers) device_.synchronize();
  return {*plan_.variables, buffers_, locals_};
}

void Executor::run_repeat(const PlannedStep& step) {
  const auto& repeat = std::get<job::Repeat>(step.spec->action);
  const size_t count = scope(step.looks_into_buffers).count(repeat.count);
  if (repeat.index) locals_.emplace_back(repeat.index->text, int64_t{0});
  bool goes_on = true;
  for (size_t pass = 0; pass < count && goes_on; ++pass) {
    if (repeat.index) locals_.back().second = static_cast<int64_t>(pass);
    for (const PlannedStep& inner : step.body) run(inner);
    for (const auto& [first, second] : repeat.swaps) buffers_.swap(first, second);
    if (repeat.condition) {
      goes_on = expr::truth(scope(step.looks_into_buffers).number(*repeat.condition));
    }
  }
  if (repeat.index) locals_.pop_back();
  if (repeat.condition && goes_on && report_.failure.empty()) {
    report_.failure =
        fmt::format("{}: \"{}\" is still true at the cap of {} passes; raise \"repeat\"",
                    repeat.condition->place, repeat.condition->expression.text(), count);
  }
}

Executor::Bound& Executor::bind(const PlannedStep& step) {
  Bound& bound = bound_[step.number];
  if (bound.work && !step.varies && bound.epoch == buffers_.epoch()) return bound;
  bound.work = step.action->bind(scope(step.action->mentions.elements), buffers_);
  const auto& operands = bound.work->operands;
  // What a bounded output or a changing value shapes may be shaped anew by later steps.
  const bool provisional =
      step.varies || bound.work->guessed || std::ranges::any_of(operands, [&](const Operand& one) {
        return one.read && buffers_.find(one.buffer)->provisional;
      });
  bound.buffers.clear();
  for (const Operand& operand : operands) {
    Buffer& buffer = operand.written ? buffers_.set_type(operand.buffer, operand.type)
                                     : buffers_.get(operand.buffer, step.label);
    if (!operand.read) buffer.provisional = provisional || operand.bounded;
    bound.buffers.push_back(&buffer);
  }
  bound.epoch = buffers_.epoch();
  return bound;
}

void Executor::place(const Operand& operand, Buffer& buffer) {
  const size_t bytes = buffer.type.bytes();
  if (buffer.memory && buffer.memory.get_deleter().bytes >= bytes) return;
  const size_t element_size = size_of(buffer.type.dtype);
  buffer.memory.reset();
  buffer.memory = device_.allocate(bytes, {operand.buffer, element_size});
  if (!operand.read || buffer.initial->kind == InitialBuffer::Kind::undefined) {
    device_.mark_undefined(buffer.memory.get(), bytes);
  } else if (buffer.initial->kind == InitialBuffer::Kind::constant && bytes > 0) {
    alignas(16) std::array<std::byte, 16> element{};
    buffer.initial->source->read(0, 1, element.data());
    device_.fill(buffer.memory.get(), std::span(element).first(element_size), buffer.type.size());
  } else {
    at(fmt::format("buffer \"{}\"", operand.buffer),
       [&] { device::upload(device_, *buffer.initial->source, buffer.memory.get(), pool_); });
  }
}

void Executor::run_action(const PlannedStep& step) {
  observer_.activity(step.label);
  Bound& bound = bind(step);
  try {
    launch(step, bound);
  } catch (const Error& error) {
    if (mode_ == Mode::sanitized) collect_findings(step.label);
    throw Error(error.kind(), fmt::format("{}: {}", step.label, error.what()));
  }
}

void Executor::launch(const PlannedStep& step, Bound& bound) {
  const std::vector<Operand>& operands = bound.work->operands;
  // Inputs first: a buffer used in place needs its contents.
  for (const bool inputs : {true, false}) {
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].read == inputs) place(operands[index], *bound.buffers[index]);
    }
  }
  std::vector<Placement> placements;
  std::vector<device::Memory> extents;
  for (size_t index = 0; index < operands.size(); ++index) {
    Placement& placement = placements.emplace_back(Placement{bound.buffers[index]->memory.get()});
    if (operands[index].written) bound.buffers[index]->initial.reset();
    if (!operands[index].bounded) continue;
    std::byte* extent = extents.emplace_back(device_.allocate(8, {"extent", 8})).get();
    device_.fill(extent, std::array<std::byte, 8>{}, 1);
    placement.extent = reinterpret_cast<int64_t*>(extent);
  }

  StepReport& report = report_.steps[step.number];
  const bool first_run = report.runs++ == 0;
  const bool on_emu = device_.info().kind == device::Kind::emu;
  const bool by_reference = mode_ == Mode::references || (step.action->gpu_only && on_emu);
  if (first_run && !by_reference) bound.work->warm_up(device_);
  clock_.start();
  by_reference ? bound.work->run_reference(placements) : bound.work->run(device_, placements);
  clock_.stop(step.number);

  // Waiting after the first run lets a fault name its step, and costs a loop nothing.
  if (first_run || !extents.empty()) device_.synchronize();
  if (mode_ == Mode::sanitized) collect_findings(step.label);
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = operands[index];
    if (by_reference && operand.written) {  // so that the sanitizer counts it as written
      device_.upload(placements[index].data, operand.type.bytes(), [](void*) {});
    }
    if (operand.bounded) shrink(operand, placements[index].extent);
  }
  if (by_reference) report.ran = "reference";
  if (const std::string warning = first_run ? bound.work->warning() : ""; !warning.empty()) {
    observer_.log(LogLevel::warning, fmt::format("{}: {}", step.label, warning));
  }
}

void Executor::shrink(const Operand& operand, const int64_t* extent) {
  TensorType type = operand.type;
  device_.download(extent, sizeof *extent, type.shape.data());
  if (type.shape[0] < 0 || type.shape[0] > operand.type.shape[0]) {
    throw device_error("it gives \"{}\" the extent {}, but planned at most {}", operand.buffer,
                       type.shape[0], operand.type.shape[0]);
  }
  buffers_.set_type(operand.buffer, type);
}

void Executor::collect_findings(const std::string& label) {
  for (device::Finding& finding : device_.take_findings()) {
    finding.message = fmt::format("{}: {}", label, finding.message);
    report_.findings.push_back(std::move(finding));
  }
}

void Executor::find_unwritten_results() {
  for (const std::string& name : plan_.results) {
    const Buffer* buffer = buffers_.find(name);
    if (buffer == nullptr) continue;
    const bool untouched =
        buffer->initial && buffer->initial->kind == InitialBuffer::Kind::undefined;
    std::optional<size_t> offset;
    if (untouched && buffer->type.size() > 0) offset = 0;
    if (buffer->memory)
      offset = device_.first_undefined(buffer->memory.get(), buffer->type.bytes());
    if (!offset) continue;
    report_.findings.push_back(
        {device::FindingKind::uninitialized,
         {},
         0,
         fmt::format("a check or an output reads \"{}\"[{}], which no step wrote", name,
                     *offset / size_of(buffer->type.dtype))});
  }
}

}  // namespace kerndock::engine
