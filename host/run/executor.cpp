#include "run/executor.hpp"

#include <algorithm>

#include "run/diagnosis.hpp"
#include "run/graphs/kept_graphs.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {

Executor::Executor(const RunContext& context, std::unique_ptr<Runner> runner)
    : context_(context),
      runner_(std::move(runner)),
      buffers_(*context.plan.buffers),
      bindings_(context.plan.step_count) {
  buffers_.set_sharded_view(shared_view);
  const StepStream* step_stream = runner_->only_step_stream();
  if (step_stream != nullptr && context.mode == Mode::kernels && !context.before_launch &&
      step_stream->device().graph_recorder() != nullptr)
    recorder_.emplace(*runner_, context);
}

void Executor::run(const Sinks& sinks) {
  try {
    run_to_the_end(sinks);
  } catch (const Error& error) {
    if (const auto fault = blame_fault(error, runner_->step_streams(), context_.plan))
      throw Error(*fault);
    throw;
  }
  if (context_.mode == Mode::sanitized) find_unwritten(context_, buffers_);
}

void Executor::run_to_the_end(const Sinks& sinks) {
  const plan::Plan& plan = context_.plan;
  JobGraphs* kept =
      recorder_ && context_.kept_graphs != nullptr ? context_.kept_graphs->of(plan) : nullptr;
  if (kept != nullptr) kept->find_stretches(plan, recorder_->step_stream().device().memory_limit());
  const std::span all_steps(context_.steps());
  for (size_t first = 0; first < all_steps.size();) {
    context_.observer.progress(static_cast<double>(first) / static_cast<double>(all_steps.size()));
    const size_t merged = kept != nullptr ? kept->length_at(first) : 0;
    const auto steps = all_steps.subspan(first, std::max<size_t>(merged, 1));
    const auto run_steps = [&] { run(steps, nullptr); };
    if (merged > 0) {
      kept->run(plan, first, *recorder_, run_steps);
    } else {
      run_steps();
    }
    for (const plan::PlannedStep& step : steps) release_after(step);
    first += steps.size();
  }
  runner_->finish(buffers_, sinks);
  if (kept != nullptr) kept->learn(plan, context_.outcome, *recorder_);
}

void Executor::run(std::span<const plan::PlannedStep> steps, Replayer::Effects* effects) {
  for (const plan::PlannedStep& step : steps) run(step, effects);
}

void Executor::run_only(std::span<const plan::PlannedStep> steps) {
  for (const plan::PlannedStep& step : steps) {
    run(step, nullptr);
    release_after(step);
  }
  runner_->settle();
}

void Executor::run(const plan::PlannedStep& step, Replayer::Effects* effects) {
  if (context_.mode == Mode::references && !context_.plan.reference_steps.contains(&step)) return;
  if (!step.action) return run_repeat(step, effects);
  const Binding& binding = bind(step);
  if (!binding.bound) return run(step.members, effects);
  ++context_.outcome.steps[step.number].runs;
  if (effects != nullptr) effects->steps.push_back(step.number);
  runner_->run(step, binding.bound, binding.buffers, buffers_);
}

void Executor::release_after(const plan::PlannedStep& step) {
  for (const std::string& name : step.last_uses) buffers_.release(name);
}

steps::Scope Executor::scope(bool looks_into_buffers) {
  if (looks_into_buffers) runner_->settle();
  return {*context_.plan.variables, buffers_, locals_};
}

RepeatGraphs* Executor::graphs_for(const plan::PlannedStep& step) {
  if (!recorder_) return nullptr;
  RepeatGraphs::Body body{
      [this](std::span<const plan::PlannedStep> steps, Replayer::Effects* effects) {
        run(steps, effects);
      },
      [this, &step](Replayer::Effects* effects) { swap_buffers(step, effects); }};
  return &graphs_.try_emplace(&step, step, std::move(body), *recorder_, buffers_, context_.outcome)
              .first->second;
}

void Executor::swap_buffers(const plan::PlannedStep& step, Replayer::Effects* effects) {
  for (const auto& swap : std::get<job::Repeat>(step.spec->action).swaps) {
    buffers_.swap(swap.first, swap.second);
    if (effects != nullptr) effects->swaps.push_back(&swap);
  }
}

void Executor::run_repeat(const plan::PlannedStep& step, Replayer::Effects* effects) {
  const auto& repeat = std::get<job::Repeat>(step.spec->action);
  const size_t count = scope(step.looks_into_buffers).count(repeat.count);
  // Effects are noted for an outer repeat's graph, which takes this repeat's passes as its own.
  RepeatGraphs* graphs = effects == nullptr ? graphs_for(step) : nullptr;
  if (repeat.index) locals_.emplace_back(repeat.index->text, int64_t{0});
  ++depth_;
  bool goes_on = true;
  for (size_t pass = 0; pass < count && goes_on;) {
    if (depth_ == 1)
      context_.observer.progress(static_cast<double>(pass) / static_cast<double>(count));
    if (repeat.index) locals_.back().second = static_cast<int64_t>(pass);
    if (graphs != nullptr) {
      pass += graphs->advance(repeat.condition ? 1 : count - pass);
    } else {
      run(step.body, effects);
      swap_buffers(step, effects);
      ++pass;
    }
    if (repeat.condition)
      goes_on = expr::truth(scope(step.looks_into_buffers).number(*repeat.condition));
  }
  --depth_;
  if (repeat.index) locals_.pop_back();
  if (repeat.condition && goes_on && context_.outcome.failure.empty()) {
    context_.outcome.failure =
        fmt::format("{}: \"{}\" is still true at the cap of {} passes; raise \"repeat\"",
                    repeat.condition->place, repeat.condition->expression.text(), count);
  }
}

Executor::Binding& Executor::bind(const plan::PlannedStep& step) {
  Binding& binding = bindings_[step.number];
  if (!step.varies && binding.epoch == buffers_.epoch()) return binding;
  context_.observer.activity(step.label);
  binding.bound = step.action->bind(scope(step.action->mentions.elements), buffers_);
  // A step that reshapes its output may have read the old shape, so that change counts too.
  binding.epoch = buffers_.epoch();
  binding.buffers.clear();
  if (binding.bound) {
    plan::shape_outputs(*binding.bound, step.varies && step.action->shapes_by_values, buffers_);
    for (const launch::Operand& operand : binding.bound->operands)
      binding.buffers.push_back(&buffers_.get(operand.buffer, step.label));
  }
  return binding;
}

}  // namespace kerndock::run
