#include "engine/host.hpp"

#include <chrono>
#include <utility>

#include "engine/checks.hpp"
#include "engine/executor.hpp"
#include "engine/outputs.hpp"

namespace kerndock::engine {
namespace {

class PhaseTimer {
 public:
  explicit PhaseTimer(Report& report) : report_(report) {}

  void end(const char* phase) {
    const auto start = std::exchange(start_, Clock::now());
    report_.phases.emplace_back(phase,
                                std::chrono::duration<double, std::milli>(start_ - start).count());
  }

 private:
  using Clock = std::chrono::steady_clock;
  Report& report_;
  Clock::time_point start_ = Clock::now();
};

job::Job read_job(const RunRequest& request, const Observer& observer) {
  if (request.text) return job::parse(*request.text, request.file.parent_path());
  observer.depends_on(request.file);
  return job::read(request.file);
}

void describe(const Plan& plan, Report& report) {
  report.buffers = plan.final_types;
  for_each_action(plan.steps, [&](const PlannedStep& step) {
    report.steps.push_back({.name = step.spec->name,
                            .place = step.spec->place,
                            .writes = {step.writes.begin(), step.writes.end()}});
    if (const loader::Module* module = step.action->module()) {
      report.steps.back().compiler = module->compiler();
      report.steps.back().cached = module->was_cached();
    }
  });
}

void require_runnable(const Plan& plan, const device::Info& device) {
  for_each_action(plan.steps, [&](const PlannedStep& step) {
    if (device.kind == device::Kind::emu && step.action->gpu_only && !step.action->has_reference) {
      throw device_error("{} needs a GPU, and has no reference to stand in on emu", step.label);
    }
  });
}

}  // namespace

Host::Host(HostOptions options, Observer observer)
    : options_(std::move(options)),
      observer_(std::move(observer)),
      plugins_(options_.scratch, observer_) {}

const device::Info& Host::target() {
  if (!target_) {
    observer_.activity("starting the driver");
    const device::Choice choice = device::choose(options_.device);
    if (!choice.remark.empty()) observer_.log(LogLevel::info, "running on emu: " + choice.remark);
    if (choice.devices.size() > 1) throw input_error("a job runs on one device; name one");
    target_ = choice.devices[0];
  }
  return *target_;
}

device::Device& Host::device() {
  if (!device_) {
    const device::Info& info = target();
    observer_.activity("opening " + info.id());
    device_ = device::open(info, pool_);
  }
  device_->activate();
  return *device_;
}

Report Host::run(const RunRequest& request) {
  Report report;
  const auto fail = [&](ErrorKind kind, std::string_view message) {
    report.error = Error(kind, fmt::format("{}: {}", request.file.string(), message));
  };
  try {
    run(request, report);
  } catch (const Error& error) {
    // A fault that the sanitizer explains is its finding, as it is on emu.
    if (report.findings.empty() || !is_spent()) fail(error.kind(), error.what());
  } catch (const std::bad_alloc&) {
    fail(ErrorKind::device, "the host is out of memory");
  } catch (const std::filesystem::filesystem_error& error) {
    fail(ErrorKind::input, error.what());
  }
  return report;
}

void Host::run(const RunRequest& request, Report& report) {
  PhaseTimer timer(report);
  observer_.activity("reading the job");
  const loader::ModuleContext modules{[this] { return target(); },
                                      [this]() -> device::Device& { return device(); },
                                      options_.scratch, observer_};
  const Plan plan = make_plan(read_job(request, observer_), request.settings,
                              {plugins_, options_.plugin_dirs, modules, observer_});
  describe(plan, report);
  Outputs outputs(plan);
  timer.end("plan");
  if (request.dry_run) {
    for (const PlannedOutput& output : plan.outputs) {
      report.outputs.push_back({output.spec->buffer, output.path});
    }
    return;
  }

  outputs.reserve_in_background();
  device::Device& on = device();
  report.devices = {on.info()};
  require_runnable(plan, on.info());
  on.set_memory_limit(request.memory_limit);
  on.set_sanitizing(request.sanitize);
  timer.end("device");

  Executor executor(plan, on, pool_, observer_,
                    request.sanitize ? Executor::Mode::sanitized : Executor::Mode::kernels, report);
  executor.run();
  for (auto& [name, type] : report.buffers) {
    if (const Buffer* buffer = executor.buffers().find(name)) type = buffer->type;
  }
  timer.end("steps");

  report.checks = run_checks(plan, executor.buffers(), pool_, observer_);
  timer.end("checks");
  observer_.activity("writing the outputs");
  report.outputs = outputs.write(executor.buffers(), pool_);
  timer.end("outputs");
}

}  // namespace kerndock::engine
