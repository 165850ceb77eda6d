#pragma once

// Streams, events, and the order in which their work runs.
//
// Each piece of work is a Task, which lists the unfinished tasks that it must follow. Nearly always
// there are none, and the thread that enqueues the task runs it there and then. That costs no
// hand-over, and makes a run repeatable.
//
// Some work may wait for the very thread that enqueues it:
//
//     spin_until_set<<<1, 1, 0, stream>>>(flag);
//     cudaMemcpyAsync(to, from, bytes, kind, stream);
//     *flag = 1;
//
// Such work, a kernel that polls or a host function, goes to a thread of the stream's own. The
// caller waits until it has ended or has stalled. After a stall the stream is busy, so the copy
// joins its backlog and runs once the kernel has seen the flag.

#include <chrono>
#include <deque>

#include "cuda_api/work/operation.hpp"

namespace kerndock::cuda_api {

class ApiCall;
struct Capture;
struct Node;

struct Task {
  Operation operation;
  std::vector<std::shared_ptr<Task>> follows;
  bool has_stalled = false;
  bool is_done = false;
  /// For the StreamChecker: the work that the task follows, and once it is done, its own too.
  VectorClock clock;
};

using TaskPtr = std::shared_ptr<Task>;

inline bool is_pending(const TaskPtr& task) { return task && !task->is_done; }

struct Stream final : Object, std::enable_shared_from_this<Stream> {
  Stream(Context& in, unsigned creation_flags) : context(in), flags(creation_flags) { owner = &in; }

  bool is_legacy() const { return this == context.legacy_stream.get(); }
  /// Whether its work keeps order with that of the legacy default stream.
  bool is_blocking() const { return (flags & cudaStreamNonBlocking) == 0; }

  Context& context;
  const uint64_t id = unique_id();
  unsigned flags;
  int priority = 0;
  std::map<int, cudaLaunchAttributeValue> attributes;

  /// Counts the session's streams from 1, for messages. It is 0 for a default stream.
  size_t number = 0;
  VectorClock clock;  // that of the last task that has ended

  TaskPtr last;
  /// The tasks that the stream's own thread has yet to finish. It has a thread while there are any.
  std::deque<TaskPtr> backlog;

  /// While the stream is captured, the nodes that its next node will depend on.
  std::shared_ptr<Capture> capture;
  std::vector<Node*> capture_frontier;
  /// The frontier as the program was last given it.
  std::vector<cudaGraphNode_t> listed_frontier;
  std::vector<cudaGraphEdgeData> listed_edges;
};

struct Event final : Object {
  Context* context = nullptr;
  unsigned flags = 0;
  /// The task that recorded it last, or null if none has.
  TaskPtr task;
  std::atomic<std::chrono::steady_clock::time_point> moment;

  /// Set instead of `task` if the event was last recorded in a capture.
  std::shared_ptr<Capture> capture;
  std::vector<Node*> capture_frontier;
};

/// Adds work to a stream, or to its graph if it is captured, in which case this returns null. The
/// work also follows the tasks in `follows`.
TaskPtr enqueue(ApiCall& call, Stream& stream, Operation operation,
                std::vector<TaskPtr> follows = {});

/// Returns the unfinished tasks that new work on the stream would have to follow.
std::vector<TaskPtr> pending_before(const Stream& stream);

/// Waits for tasks, and then fails if a kernel of the context's GPU has faulted.
void wait_for(ApiCall& call, Context& context, const std::vector<TaskPtr>& tasks);

/// Returns the clock of all the ended work that new work on the stream would follow.
VectorClock clock_before(const Stream& stream);

/// Notes the clock of work on the stream that has ended.
void advance_clock(Stream& stream, const VectorClock& clock);

/// Waits for all the work of a context. It does not fail for a fault.
void drain(Session& session, std::unique_lock<std::mutex>& lock, Context& context);
/// Drains every context of the session.
void drain_all(Session& session, std::unique_lock<std::mutex>& lock);

/// Writes out what the context's kernels have printed.
void flush_printed(Context& context);

/// Marks the thread as running a host function, from which no call of CUDA is allowed.
struct HostFunctionScope {
  HostFunctionScope();
  ~HostFunctionScope();
  HostFunctionScope(const HostFunctionScope&) = delete;
  HostFunctionScope& operator=(const HostFunctionScope&) = delete;

  static bool is_entered();
};

}  // namespace kerndock::cuda_api
