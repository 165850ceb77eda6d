#include "engine/host.hpp"

#include <atomic>
#include <utility>

#include "engine/inspector.hpp"
#include "plan/tunable.hpp"
#include "platform/input_file.hpp"
#include "results/checks.hpp"
#include "results/outputs.hpp"
#include "results/stand_ins.hpp"
#include "run/execution.hpp"
#include "run/split/result_exchange.hpp"

namespace kerndock::engine {
namespace {

job::Job read_job(const RunRequest& request, const Observer& observer) {
  if (request.text) return job::parse(*request.text, request.file.parent_path());
  observer.depends_on(request.file);
  return job::read(request.file);
}

void describe(const plan::Plan& plan, results::Report& report) {
  report.buffers = plan.final_types;
  plan::for_each_action(plan.steps, [&](const plan::PlannedStep& step) {
    report.steps.push_back({.name = step.name,
                            .place = step.spec->place,
                            .writes = {step.writes.begin(), step.writes.end()},
                            .config = step.config,
                            .is_tuned = step.is_tuned});
    if (const loader::Module* module = step.action->module()) {
      report.steps.back().compiler = module->compiler();
      report.steps.back().cached = module->was_cached();
    }
  });
}

void add_outcome(const plan::Plan& plan, const run::RunOutcome& outcome, results::Report& report) {
  plan::for_each_action(plan.steps, [&](const plan::PlannedStep& step) {
    const run::RunOutcome::Step& ran = outcome.steps[step.number];
    results::StepReport& own = report.steps[step.number];
    own.runs = ran.runs;
    own.ms = ran.ms;
    if (!ran.has_dropped_guesses) return;
    own.config = step.tunable->defaults();
    own.is_tuned = false;
  });
  plan::for_each_action(plan.fused_steps, [&](const plan::PlannedStep& step) {
    const size_t runs = outcome.steps[step.number].runs;
    if (runs == 0) return;
    for (const plan::PlannedStep& member : step.members) {
      results::StepReport& own = report.steps[member.number];
      own.runs += runs;
      own.ms.reset();
      own.is_fused = true;
    }
  });
  report.findings = outcome.findings;
  report.ms = outcome.ms;
  report.streamed = outcome.streamed;
  report.failure = outcome.failure;
}

/// Returns a list that holds only the job's own file. A job that is given as text may have no file,
/// so its list is empty.
plan::JobFiles job_file_of(const RunRequest& request) {
  if (request.text) return {};
  return {{{plan::JobFile::Role::job, request.file}}};
}

}  // namespace

/// One run of a job, from reading its file to its report. The constructor does all the work.
class Host::Run {
 public:
  Run(Host& host, const RunRequest& request)
      : host_(host),
        request_(request),
        observer_(host.observer_),
        turn_(host.device_turn_, std::defer_lock),
        results_(host.cluster_) {
    observer_.log = [this](LogLevel level, const std::string& text) { log(level, text); };
    if (request.trace) report_.trace = std::make_shared<Trace>();
    const auto fail = [&](ErrorKind kind, std::string_view message) {
      report_.error = Error(kind, fmt::format("{}: {}", request.file.string(), message));
    };
    try {
      go();
    } catch (const Error& error) {
      fail(error.kind(), error.what());
    } catch (const std::bad_alloc&) {
      fail(ErrorKind::device, "the host is out of memory");
    } catch (const std::filesystem::filesystem_error& error) {
      fail(ErrorKind::input, error.what());
    }
    // The members that remain to be destroyed hold device memory, so they need the device's turn.
    if (!turn_) turn_.lock();
    // A GPU fault that the sanitizer explains is reported as its finding, as it is on emu.
    if (!report_.findings.empty() && host.is_spent()) report_.error.reset();
  }

  results::Report& report() { return report_; }

 private:
  void go() {
    plan();
    if (request_.dry_run) {
      for (const plan::PlannedOutput& output : plan_->outputs)
        report_.outputs.push_back({output.spec->buffer, output.path});
      return;
    }
    if (outputs_ && !request_.profile) outputs_->reserve_in_background();
    turn_.lock();
    run_steps();
    turn_.unlock();
    if (report_.first_nan) return;
    const bool has_findings = any_rank_has_findings();
    if (!outputs_) return results_.lend(executor_->buffers(), host_.pool_);

    results_.take_over(executor_->buffers());
    run_checks();
    if (request_.profile) return;
    if (has_findings || report_.exit_status() != 0) spare_inputs();
    observer_.activity("writing the outputs");
    outputs_->write(executor_->buffers(), host_.pool_, run::ResultExchange::write_together);
    results_.finish();
    turn_.lock();
    report_.outputs = outputs_->commit();
    end_phase("outputs");
  }

  void plan() {
    plan::JobFiles files = job_file_of(request_);
    plan_ = host_.plan(request_, {}, observer_, files);
    describe(*plan_, report_);
    if (host_.cluster_.rank == 0) {
      plan::guard_read_files(*plan_, host_.options_.plugin_dirs, std::move(files));
      outputs_.emplace(*plan_);
    }
    end_phase("plan");
  }

  void run_steps() {
    std::optional<Inspector> inspector;
    if (request_.profile || request_.is_traced()) {
      inspector.emplace(request_, *plan_, host_.devices_, host_.cluster_);
    }
    results::find_stand_ins(*plan_, host_.device().info(), report_);
    report_.devices = host_.devices_.chosen();
    host_.graphs_.follow_reloads(host_.plugins_.reloads());
    end_phase("device");
    // A finding or a count has to name its line, and an intermediate has to exist to be checked.
    if (!request_.sanitize && !inspector)
      plan::fuse_steps(*plan_, request_.fuse, host_.fuse_target());
    outcome_.emplace(*plan_);
    context_.emplace(run::RunContext{*plan_, host_.pool_, observer_,
                                     request_.sanitize ? run::Mode::sanitized : run::Mode::kernels,
                                     *outcome_, host_.cluster_, &host_.graphs_,
                                     report_.trace.get()});
    if (inspector) inspector->follow(*context_);
    const run::Sinks sinks = [this](const std::string& buffer, const TensorType& type) {
      return host_.cluster_.size == 1 && !request_.profile ? outputs_->sink(buffer, type) : nullptr;
    };
    // emu's sanitizer has its own copy, but the run and a GPU's sanitizer make findings too.
    const Suppressions suppressions =
        request_.sanitize ? device::load_suppressions() : Suppressions();
    const auto report_outcome = [&] {
      std::erase_if(outcome_->findings,
                    [&](const Finding& finding) { return suppressions.covers(finding); });
      add_outcome(*plan_, *outcome_, report_);
    };
    try {
      executor_ =
          execute(*context_, host_.devices_, request_.memory_limit, host_.options_.scratch, sinks);
    } catch (...) {
      report_outcome();
      if (inspector && inspector->report_nan(report_)) return;
      throw;
    }
    report_outcome();
    if (inspector && inspector->report_nan(report_)) return;
    if (inspector) inspector->report_results(executor_->buffers(), report_);
    for (auto& [name, type] : report_.buffers) {
      if (const steps::Buffer* buffer = executor_->buffers().find(name)) type = buffer->type;
    }
    end_phase("steps");
  }

  void run_checks() {
    results::Checker checker(*plan_, run::reference_results(*plan_, host_.pool_, observer_),
                             host_.pool_, observer_);
    report_.checks = checker.run_all(executor_->buffers());
    results::mark_unverified_checks(*plan_, report_);
    suggest_explaining(request_, report_);
    end_phase("checks");
  }

  bool any_rank_has_findings() const {
    return request_.sanitize && host_.cluster_.least(report_.findings.empty() ? 1 : 0) == 0;
  }

  void spare_inputs() {
    for (const std::filesystem::path& file : outputs_->spare_inputs()) {
      log(LogLevel::warning,
          fmt::format("{} is left as it was, because the job reads it and has not passed",
                      file.string()));
    }
  }

  /// Runs of a batch overlap, so each keeps its own warnings.
  void log(LogLevel level, const std::string& text) {
    host_.observer_.log(level, text);
    const std::scoped_lock lock(log_mutex_);
    if (level == LogLevel::warning) report_.warnings.push_back(text);
  }

  void end_phase(const char* phase) {
    const double start = std::exchange(phase_start_, Trace::now());
    report_.phases.emplace_back(phase, (phase_start_ - start) / 1e3);
    if (report_.trace) report_.trace->add({"host", phase, start, phase_start_ - start});
  }

  Host& host_;
  const RunRequest& request_;
  Observer observer_;
  std::mutex log_mutex_;
  std::unique_lock<std::mutex> turn_;
  double phase_start_ = Trace::now();
  results::Report report_;
  run::ResultExchange results_;
  std::optional<plan::Plan> plan_;
  std::optional<results::Outputs> outputs_;
  std::optional<run::RunOutcome> outcome_;
  std::optional<run::RunContext> context_;
  std::unique_ptr<run::Executor> executor_;
};

Host::Host(HostOptions options, Observer observer, run::Cluster cluster)
    : options_(std::move(options)),
      observer_(std::move(observer)),
      cluster_(std::move(cluster)),
      devices_(options_.device, options_.local_rank, pool_, observer_),
      plugins_(options_.scratch, observer_) {}

loader::ModuleContext Host::module_context(std::optional<std::filesystem::path> private_cache,
                                           const Observer& observer) {
  return {[this] { return devices_.chosen()[0]; },
          [this]() -> device::Stream& { return device().stream(); },
          {options_.scratch, std::move(private_cache)},
          observer};
}

plan::FuseTarget Host::fuse_target() {
  const std::vector<device::Info>& devices = devices_.chosen();
  const int capability = std::ranges::min(devices, {}, &device::Info::capability).capability;
  const bool has_emu = std::ranges::count(devices, device::Kind::emu, &device::Info::kind) > 0;
  return {static_cast<int>(cluster_.least(capability)), cluster_.least(has_emu ? 0 : 1) == 1};
}

plan::Plan Host::plan(const RunRequest& request,
                      const std::optional<std::filesystem::path>& tuning_cache) {
  plan::JobFiles unused;
  return plan(request, tuning_cache, observer_, unused);
}

plan::Plan Host::plan(const RunRequest& request,
                      const std::optional<std::filesystem::path>& tuning_cache,
                      const Observer& observer, plan::JobFiles& files) {
  std::mutex mutex;
  Observer of_modules = observer;
  of_modules.depends_on = [&](const std::filesystem::path& file) {
    observer.depends_on(file);
    // A path with no file is only a place where the compiler looked for a header.
    if (!platform::stamp_of(file)) return;
    const std::scoped_lock lock(mutex);
    files.files.push_back({plan::JobFile::Role::header, file});
  };
  observer.activity("reading the job");
  return plan::make_plan(read_job(request, observer), request.settings,
                         {plugins_, options_.plugin_dirs, options_.plugin_dirs_option,
                          module_context(tuning_cache, of_modules), observer, request.untuned,
                          tuning_cache.has_value()});
}

results::Report Host::run(const RunRequest& request) {
  return std::move(Run(*this, request).report());
}

void Host::run_batch(const std::vector<RunRequest>& requests, const Deliver& deliver) {
  std::atomic<bool> ended = false;
  // The runs get threads of their own, so that those waiting for the device do not starve the pool.
  platform::ThreadPool(pool_.size() + 1).for_each(requests.size(), [&](size_t index) {
    if (ended) return;
    Run run(*this, requests[index]);
    if (run.report().exit_status() == static_cast<int>(ErrorKind::device)) {
      ended = true;
    } else {
      deliver(index, run.report());
    }
  });
}

plan::JobFiles Host::files_of(const RunRequest& request, bool by_planning) {
  plan::JobFiles files = job_file_of(request);
  Observer quiet = observer_;
  quiet.log = [this](LogLevel level, const std::string& text) {
    if (level != LogLevel::warning) observer_.log(level, text);  // the run repeats the warnings
  };
  try {
    if (by_planning) {
      plan::add_planned_files(plan(request, {}, quiet, files), options_.plugin_dirs, files);
    } else {
      plan::add_named_files(read_job(request, quiet), request.settings, options_.plugin_dirs,
                            files);
    }
  } catch (const Error&) {  // the run will report it
    files.is_complete = false;
  }
  return files;
}

}  // namespace kerndock::engine
