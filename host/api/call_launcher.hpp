#pragma once

#include "api/arguments.hpp"
#include "api/host.hpp"
#include "launch/bound_op.hpp"
#include "launch/launcher.hpp"

namespace kerndock::api {

/// Launches one call's op on the application's streams. It adds to a launcher what only they need:
/// events for timing, and an order among the launches of an op that has state. Every function needs
/// a ContextGuard.
class CallLauncher {
 public:
  CallLauncher(Host& host, const loader::Op& op) : host_(host), op_(op) {}
  ~CallLauncher();
  CallLauncher(const CallLauncher&) = delete;
  CallLauncher& operator=(const CallLauncher&) = delete;

  bool timed() const { return timed_; }
  void set_timed(bool timed) { timed_ = timed; }

  /// Does what the first run of a newly bound op would, and a capture would not allow.
  void prepare(launch::BoundOp& bound);

  /// Enqueues a run on a borrowed stream. Any number of threads may call it at once.
  void enqueue(device::Stream& stream, launch::BoundOp& bound,
               launch::BoundStep::Addresses addresses);

  /// These two wait for the last run.
  double elapsed_milliseconds();
  int64_t extent(const launch::BoundOp& bound, size_t argument);

 private:
  Host& host_;
  const loader::Op& op_;
  launch::Launcher launcher_;
  bool ready_ = false;
  bool timed_ = false;
  bool was_timed_ = false;
  bool has_run_ = false;
  std::unique_ptr<device::Event> start_;
  std::unique_ptr<device::Event> stop_;
  /// The end of the last launch of an op that has state, by any call of this host.
  device::Event* state_in_use_ = nullptr;
  /// The end of the last launch of an op that has a bounded output.
  std::unique_ptr<device::Event> extents_written_;
};

}  // namespace kerndock::api
