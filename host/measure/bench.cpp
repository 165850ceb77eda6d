#include "measure/bench.hpp"

#include <algorithm>

#include "measure/intercepted_run.hpp"
#include "plan/tunable.hpp"
#include "results/checks.hpp"
#include "run/execution.hpp"

namespace kerndock::measure {
namespace {

constexpr Precision bench_precision{0.003, 0.05, 1};
/// The value of CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO.
constexpr int single_to_double_attribute = 87;

double peak_flops(device::Device& device, const launch::BoundStep& bound) {
  const bool is_double = std::ranges::any_of(bound.operands, [](const launch::Operand& operand) {
    return operand.type.dtype == DType::float64 || operand.type.dtype == DType::complex128;
  });
  const double single = device.info().flops;
  return is_double && single > 0 ? single / device.attribute(single_to_double_attribute) : single;
}

StepBench bench_step(PendingStep& pending, device::Device& device, Stopwatch& stopwatch) {
  const plan::PlannedStep& step = pending.step;
  const launch::BoundStep& bound = pending.bound;
  const Repeatable again = pending.run_repeatably();
  StepBench timed = at(step.label, [&]() -> StepBench {
    return {step.name,
            step.spec->place,
            step.action->build(),
            step.config,
            step.is_tuned,
            bound.amounts(),
            peak_flops(device, bound),
            stopwatch.measure(again, CacheState::cold, bench_precision),
            stopwatch.measure(again, CacheState::warm, bench_precision)};
  });
  if (launch::has_dropped_guesses(bound)) {
    timed.config = step.tunable->defaults();
    timed.is_tuned = false;
  }
  return timed;
}

BenchRun bench_unfused(const plan::Plan& plan, engine::Host& host, device::Device& device,
                       Stopwatch& stopwatch) {
  BenchRun result{device.info()};
  std::vector<bool> is_timed(plan.step_count);
  InterceptedRun run(plan, device, host.pool(), host.observer(), [&](PendingStep& pending) {
    if (is_timed[pending.step.number]) return pending.run();
    is_timed[pending.step.number] = true;
    result.steps.push_back(bench_step(pending, device, stopwatch));
  });
  run.executor().run();
  results::Checker checker(plan, run::reference_results(plan, host.pool(), host.observer()),
                           host.pool(), host.observer());
  result.checks = checker.run_all(run.executor().buffers());
  result.failure = run.failure();
  return result;
}

/// Runs the job only as far as its last fused step.
void bench_fused(const plan::Plan& plan, engine::Host& host, device::Device& device,
                 Stopwatch& stopwatch, BenchRun& result) {
  struct AllTimed : std::exception {};
  std::set<size_t> untimed;
  plan::for_each_action(plan.fused_steps, [&](const plan::PlannedStep& step) {
    if (!step.members.empty()) untimed.insert(step.number);
  });
  InterceptedRun run(plan, device, host.pool(), host.observer(), [&](PendingStep& pending) {
    if (untimed.erase(pending.step.number) == 0) return pending.run();
    StepBench& timed = result.steps.emplace_back(bench_step(pending, device, stopwatch));
    for (const plan::PlannedStep& member : pending.step.members) {
      timed.members.push_back(member.spec->place);
    }
    if (untimed.empty()) throw AllTimed();
  });
  try {
    if (!untimed.empty()) run.executor().run();
  } catch (const AllTimed&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

BenchRun bench(engine::Host& host, const engine::RunRequest& request) {
  plan::Plan plan = host.plan(request);
  device::Device& device = device_to_measure(host, request);
  plan::for_each_action(plan.steps, [&](const plan::PlannedStep& step) {
    if (step.stands_in(device.info())) throw device_error("{} needs a GPU to be timed", step.label);
  });
  Stopwatch stopwatch(device);
  BenchRun result = bench_unfused(plan, host, device, stopwatch);
  if (request.fuse != plan::Fuse::never) {
    plan::fuse_steps(plan, plan::Fuse::always, host.fuse_target());
    bench_fused(plan, host, device, stopwatch, result);
  }
  return result;
}

}  // namespace kerndock::measure
