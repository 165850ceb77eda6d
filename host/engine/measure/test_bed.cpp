#include "engine/measure/test_bed.hpp"

#include <algorithm>

#include "engine/tunable.hpp"

namespace kerndock::engine {
namespace {

PlannedStep* find_numbered(PlannedStep& step, size_t number) {
  if (step.action) return step.number == number ? &step : nullptr;
  for (PlannedStep& inner : step.body) {
    if (PlannedStep* found = find_numbered(inner, number)) return found;
  }
  return nullptr;
}

/// The survey has already given the job's warnings, and every candidate would repeat them.
Observer only_activity(const Observer& observer) { return {.activity = observer.activity}; }

}  // namespace

TestBed::TestBed(Host& host, const RunRequest& request, size_t number,
                 std::filesystem::path tuning_cache)
    : host_(host),
      tuning_cache_(std::move(tuning_cache)),
      quiet_(only_activity(host.observer())),
      plan_(host.plan(request, tuning_cache_)),
      device_(device_to_measure(host, request)),
      stopwatch_(device_) {
  const auto holder = std::ranges::find_if(plan_.steps, [&](PlannedStep& outer) {
    return (step_ = find_numbered(outer, number)) != nullptr;
  });
  if (step_ == nullptr || !step_->tunable) throw input_error("the job has changed; tune it again");
  rest_ = {holder, plan_.steps.end()};
  const loader::Module* module = step_->action->module();
  needs_nvcc_ = module != nullptr && module->compiler() == "nvcc";

  std::set<std::string> written;
  for (PlannedStep& later : rest_) {
    later.last_uses.clear();
    written.insert(later.writes.begin(), later.writes.end());
  }
  WatchedRun earlier(plan_, device_, host.pool(), quiet_, [](Encounter& step) { step.run(); });
  earlier.executor().run_only({plan_.steps.begin(), holder});
  checkpoint_.emplace(std::move(earlier.executor().buffers()), written, device_, host.pool());

  verifier_.emplace(plan_, rest_, *step_, host.pool(), quiet_);
  if (!verifier_->needs_default()) return;
  at("with no check to go by, the default must work", [&] {
    last_right_ = action_for(step_->tunable->defaults());
    run_rest(last_right_, &Encounter::run_on_spoiled_outputs,
             [&](WatchedRun& run) { verifier_->remember_default(run.executor().buffers()); });
  });
}

std::optional<loader::ModuleRequest> TestBed::source_for(const Config& config) const {
  Modules unloaded;
  const std::unique_ptr<Action> action = step_->tunable->action(config, unloaded);
  const loader::ModuleRequest* request = action->module_request();
  if (request == nullptr || !loader::is_source(request->file)) return std::nullopt;
  loader::ModuleRequest source = *request;
  source.may_use_nvcc = needs_nvcc_;
  return source;
}

std::shared_ptr<const Action> TestBed::action_for(const Config& config) {
  Modules modules;
  std::shared_ptr<const Action> action = step_->tunable->action(config, modules);
  modules.load(host_.module_context(tuning_cache_, host_.observer()));
  return action;
}

/// `at_step` takes the place of the step's first run.
void TestBed::run_rest(const std::shared_ptr<const Action>& action,
                       const WatchedRun::Watcher& at_step,
                       const std::function<void(WatchedRun&)>& at_end) {
  step_->action = action;
  bool is_reached = false;
  WatchedRun run(plan_, device_, host_.pool(), quiet_, [&](Encounter& encounter) {
    &encounter.step == step_ && !std::exchange(is_reached, true) ? at_step(encounter)
                                                                 : encounter.run();
  });
  checkpoint_->lend(run.executor().buffers(), [&] {
    run.executor().run_only(rest_);
    if (!is_reached) throw input_error("{} never runs", step_->label);
    at_end(run);
  });
}

std::string TestBed::fault_of(const std::shared_ptr<const Action>& action) {
  std::string fault;
  run_rest(action, &Encounter::run_on_spoiled_outputs, [&](WatchedRun& run) {
    fault = !run.failure().empty() ? run.failure() : verifier_->fault_in(run.executor().buffers());
  });
  return fault;
}

void TestBed::time(const std::shared_ptr<const Action>& action, const Precision& precision,
                   Attempt& result) {
  struct Timed : std::exception {};
  const CacheState cache = step_ == rest_.data() ? CacheState::cold : CacheState::warm;
  const auto measure = [&](Encounter& encounter) {
    result.amounts = encounter.work.amounts();
    result.timing = stopwatch_.measure(encounter.run_repeatably(), cache, precision);
    throw Timed();
  };
  try {
    run_rest(action, measure, {});
  } catch (const Timed&) {  // NOLINT(bugprone-empty-catch): the later steps need not run
  }
}

Attempt TestBed::attempt(const Config& config, const Precision& precision) {
  Attempt result{Attempt::Outcome::not_compiled};
  try {
    const std::shared_ptr<const Action> action = action_for(config);
    result.build = action->build();
    result.outcome = Attempt::Outcome::failed;
    result.message = fault_of(action);
    if (!result.message.empty()) {
      result.outcome = Attempt::Outcome::wrong;
      result.may_be_spoiled = true;  // stands if the next line throws
      result.may_be_spoiled = !last_right_ || !fault_of(last_right_).empty();
      return result;
    }
    last_right_ = action;
    time(action, precision, result);
    result.outcome = Attempt::Outcome::correct;
  } catch (const Error& error) {
    result.message = error.what();
  }
  return result;
}

}  // namespace kerndock::engine
