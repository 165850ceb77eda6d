#include "cuda_api/work/stream.hpp"

#include <algorithm>
#include <cstdio>
#include <thread>

#include "cuda_api/api_call.hpp"
#include "cuda_api/work/capture.hpp"
#include "ptx/fault.hpp"

namespace kerndock::cuda_api {
namespace {

using Lock = std::unique_lock<std::mutex>;

/// Nothing shows whether a host function is waiting, so after this long it is taken to be.
constexpr std::chrono::milliseconds host_function_patience{20};

thread_local bool is_in_host_function = false;

/// How work may come to wait for the thread that enqueues it.
struct Waiting {
  bool polls = false;
  bool calls_host = false;
};

void note_waiting(const Operation& operation, Waiting& waiting) {
  if (const auto* launch = std::get_if<KernelLaunch>(&operation)) waiting.polls |= launch->may_poll;
  if (const auto* access = std::get_if<ValueAccess>(&operation)) {
    waiting.polls |= access->comparison.has_value();
  }
  waiting.calls_host |= std::holds_alternative<HostCall>(operation);
  for (const Graph* graph : graphs_in(operation)) {
    for (const auto& node : graph->nodes) note_waiting(node->operation, waiting);
  }
}

cudaError_t code_of(const Error& error) {
  const auto* fault = dynamic_cast<const ptx::Fault*>(&error);
  if (fault == nullptr) {
    return error.kind() == ErrorKind::plugin ? cudaErrorIllegalInstruction : cudaErrorLaunchFailure;
  }
  switch (fault->cause) {
    case ptx::Fault::Cause::assertion:
      return cudaErrorAssert;
    case ptx::Fault::Cause::illegal_instruction:
      return cudaErrorIllegalInstruction;
    case ptx::Fault::Cause::illegal_address:
      return cudaErrorIllegalAddress;
    case ptx::Fault::Cause::misaligned_address:
      return cudaErrorMisalignedAddress;
    default:
      return cudaErrorLaunchFailure;
  }
}

/// After a fault no work runs, but the older kind of callback is still told of it.
void skip_after_fault(const Operation& operation, cudaError_t fault) {
  const auto* call = std::get_if<HostCall>(&operation);
  if (call == nullptr || call->callback == nullptr) return;
  const HostFunctionScope scope;
  call->callback(call->stream, fault, call->data);
}

Timeline timeline_for(const Stream& stream, const Task& task) {
  Timeline timeline{stream.id, fmt::format("stream {}", stream.number), clock_before(stream)};
  if (stream.number == 0) {
    timeline.name = stream.is_legacy() ? "the default stream" : "a thread's default stream";
  }
  timeline.clock.join(task.clock);
  for (const TaskPtr& other : task.follows) timeline.clock.join(other->clock);
  return timeline;
}

/// Runs a task whose predecessors have ended. The lock is let go meanwhile.
void run_task(Session& session, Lock& lock, Stream& stream, Task& task) {
  Gpu& gpu = stream.context.gpu;
  const cudaError_t earlier_fault = gpu.fault;
  const auto note_stall = [&session, &task] {
    const std::scoped_lock stall_lock(session.mutex);
    if (!std::exchange(task.has_stalled, true)) session.progress.notify_all();
  };
  std::optional<Timeline> timeline;
  if (session.checker.is_enabled()) timeline = timeline_for(stream, task);
  const Executor executor{session, stream.context, note_stall, timeline ? &*timeline : nullptr};
  const auto note_fault = [&](const Error& error) {
    lock.lock();
    if (gpu.fault == cudaSuccess) gpu.fault = code_of(error);
    flush_printed(stream.context);
    session.observer.on_fault(error);
  };
  lock.unlock();
  try {
    if (earlier_fault == cudaSuccess) {
      executor.execute(task.operation);
    } else {
      skip_after_fault(task.operation, earlier_fault);
    }
    lock.lock();
  } catch (const Error& error) {
    note_fault(error);
  } catch (const std::exception& error) {
    note_fault(device_error("{}", error.what()));
  }
  if (timeline) {
    task.clock = timeline->clock;
    advance_clock(stream, task.clock);
    session.observer.on_possible_findings();
  }
  task.operation = Nothing{};
  task.follows.clear();
  task.is_done = true;
  if (stream.last.get() == &task) {
    std::erase_if(stream.context.busy_streams,
                  [&](const auto& busy) { return busy.get() == &stream; });
  }
  session.progress.notify_all();
}

void work_off_backlog(Session& session, std::shared_ptr<Stream> stream) {
  Lock lock(session.mutex);
  while (!stream->backlog.empty()) {
    const TaskPtr task = stream->backlog.front();
    session.progress.wait(lock, [&] { return std::ranges::none_of(task->follows, is_pending); });
    run_task(session, lock, *stream, *task);
    stream->backlog.pop_front();
  }
  stream.reset();  // The session may go as soon as the count falls.
  --session.stream_threads;
  session.progress.notify_all();
}

/// Keeps the source of a copy from pageable memory, which the program may reuse at once.
void stage_pageable_source(Copy& copy) {
  if (copy.from.kind != MemoryKind::pageable) return;
  const auto [width, height, depth] = copy.extent;
  copy.staged = std::make_shared<std::vector<std::byte>>(width * height * depth);
  for (size_t row = 0; row < height * depth; ++row) {
    std::copy_n(copy.from.row(row % height, row / height), width,
                copy.staged->data() + row * width);
  }
  copy.from = {copy.staged->data(), width, height};
}

}  // namespace

std::vector<TaskPtr> pending_before(const Stream& stream) {
  std::vector<TaskPtr> tasks;
  for (const std::shared_ptr<Stream>& busy : stream.context.busy_streams) {
    const bool keeps_order = busy.get() == &stream || (stream.is_legacy() && busy->is_blocking()) ||
                             (busy->is_legacy() && stream.is_blocking());
    if (keeps_order) tasks.push_back(busy->last);
  }
  return tasks;
}

TaskPtr enqueue(ApiCall& call, Stream& stream, Operation operation, std::vector<TaskPtr> follows) {
  Session& session = call.session();
  if (stream.capture) {
    add_to_capture(call, stream, std::move(operation));
    return nullptr;
  }
  refuse_implicit_capture(session, stream);
  auto task = std::make_shared<Task>(Task{std::move(operation), pending_before(stream)});
  if (session.recording_stream != nullptr) {
    session.recording_stream->submit([&session, &context = stream.context, task] {
      Executor{session, context}.execute(task->operation);
      flush_printed(context);
    });
    task->is_done = true;
    return task;
  }
  if (session.checker.is_enabled()) task->clock = session.checker.host_clock();
  for (const TaskPtr& other : follows) {
    if (other) task->clock.join(other->clock);
  }
  std::erase_if(follows, [](const TaskPtr& other) { return !is_pending(other); });
  task->follows.insert(task->follows.end(), follows.begin(), follows.end());
  const std::shared_ptr<Stream> held = stream.shared_from_this();
  if (!is_pending(stream.last)) stream.context.busy_streams.push_back(held);
  stream.last = task;

  Waiting waiting;
  note_waiting(task->operation, waiting);
  // A kernel can wait only for memory that the host or another stream can write to meanwhile.
  waiting.polls &= session.shares_memory_with_host || session.has_several_streams;
  const bool can_start = task->follows.empty();
  if (can_start && !waiting.polls && !waiting.calls_host) {
    run_task(session, call.lock(), stream, *task);
    return task;
  }

  if (auto* copy = std::get_if<Copy>(&task->operation)) stage_pageable_source(*copy);
  stream.backlog.push_back(task);
  if (stream.backlog.size() == 1) {
    std::thread(work_off_backlog, std::ref(session), held).detach();
    ++session.stream_threads;
  }
  const auto may_go_on = [&] { return !can_start || task->is_done || task->has_stalled; };
  if (waiting.calls_host) {
    session.progress.wait_for(call.lock(), host_function_patience, may_go_on);
  } else {
    session.progress.wait(call.lock(), may_go_on);
  }
  return task;
}

void wait_for(ApiCall& call, Context& context, const std::vector<TaskPtr>& tasks) {
  Session& session = call.session();
  // The host gives up recording a graph when an op waits.
  if (session.recording_stream != nullptr) session.recording_stream->synchronize();
  session.progress.wait(call.lock(), [&] { return std::ranges::none_of(tasks, is_pending); });
  for (const TaskPtr& task : tasks) {
    if (task) session.checker.host_follows(task->clock);
  }
  flush_printed(context);
  Gpu& gpu = context.gpu;
  gpu.pool->trim(gpu.pool->release_threshold);
  if (gpu.fault == cudaSuccess) return;
  if (!std::exchange(gpu.has_returned_fault, true)) session.observer.on_program_told();
  fail(gpu.fault);
}

void drain(Session& session, Lock& lock, Context& context) {
  std::vector<TaskPtr> tasks;
  tasks.reserve(context.busy_streams.size());
  for (const std::shared_ptr<Stream>& stream : context.busy_streams) tasks.push_back(stream->last);
  session.progress.wait(lock, [&] { return std::ranges::none_of(tasks, is_pending); });
  session.checker.host_follows(context.clock);
  flush_printed(context);
}

void drain_all(Session& session, Lock& lock) {
  // Another thread may add a context while this one waits, which would invalidate an iterator.
  for (size_t index = 0; index < session.contexts.size(); ++index) {
    drain(session, lock, *session.contexts[index]);
  }
}

VectorClock clock_before(const Stream& stream) {
  const Context& context = stream.context;
  VectorClock clock = stream.clock;
  if (stream.is_blocking()) {
    clock.join(stream.is_legacy() ? context.blocking_clock : context.legacy_stream->clock);
  }
  return clock;
}

void advance_clock(Stream& stream, const VectorClock& clock) {
  stream.clock = clock;
  stream.context.clock.join(clock);
  if (stream.is_blocking()) stream.context.blocking_clock.join(clock);
}

void flush_printed(Context& context) {
  const std::scoped_lock lock(context.printed_mutex);
  if (context.printed.empty()) return;
  std::ignore = std::fwrite(context.printed.data(), 1, context.printed.size(), stdout);
  context.printed.clear();
}

HostFunctionScope::HostFunctionScope() { is_in_host_function = true; }
HostFunctionScope::~HostFunctionScope() { is_in_host_function = false; }
bool HostFunctionScope::is_entered() { return is_in_host_function; }

}  // namespace kerndock::cuda_api
