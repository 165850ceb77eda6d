#include "run/execution.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "platform/pages.hpp"
#include "run/split/runners.hpp"

namespace kerndock::run {
namespace {

/// More streams for each device gain nothing, because the bus is already full.
constexpr size_t most_streams = 16;

/// Returns the memory that each entry of --device may use. emu leaves a quarter of the machine's
/// memory to other programs.
size_t budget(const std::vector<device::Info>& devices, std::optional<size_t> limit) {
  size_t least = limit.value_or(SIZE_MAX);
  for (const device::Info& device : devices) {
    const size_t entries = std::ranges::count(devices, device.id(), &device::Info::id);
    least =
        std::min(least, (device.kind == device::Kind::emu ? device.memory / 4 * 3 : device.memory) /
                            entries);
  }
  return least;
}

/// Returns the most memory that the buffers take at once, if each is on a device from its first
/// step to its last.
double peak_bytes(const plan::Plan& plan) {
  std::map<std::string, double> live;
  double bytes = 0;
  double peak = 0;
  for (const plan::PlannedStep& step : plan.steps_to_run()) {
    for (const std::string& name : step.operand_names) {
      const auto type = plan.final_types.find(name);
      if (type == plan.final_types.end() || live.contains(name)) continue;
      live[name] = static_cast<double>(type->second.bytes());
      bytes += live[name];
    }
    peak = std::max(peak, bytes);
    for (const std::string& name : step.last_uses) bytes -= live[name];
  }
  return peak;
}

/// Refuses a buffer that even the host could not store. A shape that is too large by mistake should
/// not be streamed for days.
void require_storable(const plan::Plan& plan, const std::filesystem::path& scratch,
                      const device::Info& device) {
  std::error_code unknown;
  size_t room = platform::physical_memory() + std::filesystem::space(scratch, unknown).available;
  for (const auto& [name, spec] : plan.job->buffers) {
    if (std::holds_alternative<job::File>(spec.source))
      room += plan.buffers->at(name).source->type().bytes();
  }
  for (const auto& [name, type] : plan.final_types) {
    if (unknown || type.bytes() <= room) continue;
    throw device_error(
        "{} is out of memory: \"{}\" needs {}, which is more than the host's "
        "memory and temporary folder hold too",
        device.id(), name, format_exact_bytes(type.bytes()));
  }
}

size_t streams_per_device(const RunContext& context, const std::vector<device::Stream*>& opened) {
  if (context.mode == Mode::sanitized) return 1;
  if (opened[0]->device().info().kind == device::Kind::emu) return 2;
  return std::clamp<size_t>(context.pool.size() / opened.size(), 2, most_streams);
}

void prepare(const std::vector<device::Stream*>& streams, size_t memory,
             const RunContext& context) {
  for (device::Stream* stream : streams) {
    stream->device().set_memory_limit(memory);
    stream->device().sanitizer().set_enabled(context.mode == Mode::sanitized);
  }
}

/// Undoes the steps that have run, so that the job can start again, and throws if it cannot. The
/// run that failed has been counted too, and may be the only run of its step.
void undo_run(const RunContext& context, const Error& cause, double peak) {
  RunOutcome& outcome = context.outcome;
  plan::for_each_action(context.plan.steps, [&](const plan::PlannedStep& step) {
    const bool has_failed = std::string_view(cause.what()).starts_with(step.label);
    const size_t finished_runs = outcome.steps[step.number].runs - (has_failed ? 1 : 0);
    if (step.action->undo_runs() || finished_runs == 0) return;
    throw device_error(
        "{}\nThe job cannot start again streamed, as {} has run and may have done more than write "
        "buffers. With a memory limit under {}, it streams from the start.",
        cause.what(), step.label, format_bytes(static_cast<size_t>(peak)));
  });
  outcome = RunOutcome(context.plan);
}

std::unique_ptr<Runner> start_streaming(const RunContext& context, Devices& devices, size_t memory,
                                        const std::filesystem::path& scratch) {
  const std::vector<device::Stream*> opened = devices.open();
  if (context.cluster.size == 1)
    require_storable(context.plan, scratch, opened[0]->device().info());
  const std::vector<device::Stream*> streams = devices.open(streams_per_device(context, opened));
  prepare(opened, memory, context);
  for (device::Stream* stream : opened) {
    device::Device& device = stream->device();
    device.activate();
    stream->synchronize();
    device.trim_memory_pool();
    memory = std::min(memory, device.free_memory());
  }
  context.outcome.streamed = true;
  return make_streaming_runner({streams, opened.size(), context.cluster.least(memory), scratch},
                               context);
}

std::unique_ptr<Executor> run(const RunContext& context, std::unique_ptr<Runner> runner,
                              const Sinks& sinks) {
  auto executor = std::make_unique<Executor>(context, std::move(runner));
  executor->run(sinks);
  return executor;
}

/// A job's reference steps, run on emu's memory.
struct ReferenceRun {
  ReferenceRun(const plan::Plan& plan, platform::ThreadPool& pool, const Observer& observer)
      : memory(device::open(device::emu_info(), pool)),
        outcome(plan),
        context{plan, pool, observer, Mode::references, outcome, alone},
        executor(context, make_whole_runner(memory->stream(), context)) {
    at("the reference", [&] { executor.run(); });
  }

  std::unique_ptr<device::Device> memory;
  RunOutcome outcome;
  Cluster alone;
  RunContext context;
  Executor executor;
};

}  // namespace

std::function<SourcePtr(const std::string& buffer)> reference_results(const plan::Plan& plan,
                                                                      platform::ThreadPool& pool,
                                                                      const Observer& observer) {
  std::shared_ptr<ReferenceRun> finished;
  return [&plan, &pool, &observer, finished](const std::string& buffer) mutable {
    if (!finished) finished = std::make_shared<ReferenceRun>(plan, pool, observer);
    return finished->executor.buffers().source(buffer);
  };
}

std::unique_ptr<Executor> execute(const RunContext& context, Devices& devices,
                                  std::optional<size_t> memory_limit,
                                  const std::filesystem::path& scratch, const Sinks& sinks) {
  const std::vector<device::Stream*> opened = devices.open();
  const Cluster& cluster = context.cluster;
  const size_t memory = cluster.least(budget(devices.chosen(), memory_limit));
  const size_t parts = cluster.least(opened.size()) * cluster.size;
  const auto make_streaming = [&context, &devices, memory, scratch] {
    return start_streaming(context, devices, memory, scratch);
  };
  const double peak_per_part = peak_bytes(context.plan) / static_cast<double>(parts);
  if (peak_per_part > static_cast<double>(memory)) return run(context, make_streaming(), sinks);

  prepare(opened, memory, context);
  std::unique_ptr<Runner> resident =
      parts == 1 ? make_whole_runner(*opened[0], context) : make_shared_runner(opened, context);
  // All ranks have to use the same kind of runner, and only one of them would know that it ran out
  // of memory. So a cluster does not fall back to streaming.
  if (cluster.size > 1) return run(context, std::move(resident), sinks);
  const auto ran_out = [](const device::Stream* stream) { return stream->device().ran_out(); };
  // The plan knows nothing of scratch memory, or of other programs on the GPU.
  try {
    return run(context, make_overflow_runner(std::move(resident), make_streaming, scratch, context),
               sinks);
  } catch (const Error& error) {
    if (context.outcome.streamed || std::ranges::none_of(opened, ran_out)) throw;
    undo_run(context, error, peak_per_part);
    context.observer.log(LogLevel::debug,
                         fmt::format("starting again, streamed: {}", error.what()));
  }
  return run(context, make_streaming(), sinks);
}

}  // namespace kerndock::run
