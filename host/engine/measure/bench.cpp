#include "engine/measure/bench.hpp"

#include <algorithm>

#include "engine/checks.hpp"
#include "engine/execution.hpp"
#include "engine/measure/watched_run.hpp"

namespace kerndock::engine {
namespace {

constexpr Precision bench_precision{0.003, 0.05, 1};
constexpr int single_to_double_attribute = 87;

double peak_flops(device::Device& device, const Work& work) {
  const bool is_double = std::ranges::any_of(work.operands, [](const Operand& operand) {
    return operand.type.dtype == DType::float64 || operand.type.dtype == DType::complex128;
  });
  const double single = device.info().flops;
  return is_double && single > 0 ? single / device.attribute(single_to_double_attribute) : single;
}

StepBench bench_step(Encounter& encounter, device::Device& device, Stopwatch& stopwatch) {
  const PlannedStep& step = encounter.step;
  const Work& work = encounter.work;
  const Repeatable again = encounter.run_repeatably();
  return at(step.label, [&]() -> StepBench {
    return {step.name,
            step.spec->place,
            step.action->build(),
            step.config,
            step.is_tuned,
            work.amounts(),
            peak_flops(device, work),
            stopwatch.measure(again, CacheState::cold, bench_precision),
            stopwatch.measure(again, CacheState::warm, bench_precision)};
  });
}

}  // namespace

BenchRun bench(Host& host, const RunRequest& request) {
  const Plan plan = host.plan(request);
  device::Device& device = device_to_measure(host, request);
  for_each_action(plan.steps, [&](const PlannedStep& step) {
    if (step.stands_in(device.info())) throw device_error("{} needs a GPU to be timed", step.label);
  });
  Stopwatch stopwatch(device);
  BenchRun result{device.info()};
  std::vector<bool> is_timed(plan.step_count);
  WatchedRun run(plan, device, host.pool(), host.observer(), [&](Encounter& encounter) {
    if (is_timed[encounter.step.number]) return encounter.run();
    is_timed[encounter.step.number] = true;
    result.steps.push_back(bench_step(encounter, device, stopwatch));
  });
  run.executor().run();
  Checker checker(plan, reference_results(plan, host.pool(), host.observer()), host.pool(),
                  host.observer());
  result.checks = checker.run_all(run.executor().buffers());
  result.failure = run.failure();
  return result;
}

}  // namespace kerndock::engine
