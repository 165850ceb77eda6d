#pragma once

#include "launch/bound_step.hpp"

namespace kerndock::launch {

/// Refuses the GPU-only op or step `name` on emu, unless it has a reference that can stand in.
void require_reference(bool has_reference, std::string_view name);

/// Whether the op's host reference runs in place of its kernels, as it does on emu for an op that
/// needs a GPU. Throws if such an op has no reference.
bool needs_stand_in(const loader::Op& op, const device::Info& device);

/// Returns the keys of a requested launch, such as "grid", that an op's last run ignored. The
/// caller should warn the user of them once. A kernel ignores none.
std::vector<std::string> ignored_launch_keys(const BoundStep& bound);

/// Whether the step is an op that has refused a configuration which was tuned for another size.
bool has_dropped_guesses(const BoundStep& bound);

/// Runs bound steps. Jobs, embedded calls, timing and `validate` all launch through one:
///
///     Launcher launcher;
///     launcher.prepare(stream, step);
///     launcher.enqueue(stream, step, addresses);
///     stream.synchronize();
///     rows = launcher.read_extent(step, operand);  // of a bounded output
class Launcher {
 public:
  struct Options {
    /// Whether every op's reference runs in place of its kernels. The device must be emu.
    bool by_reference = false;
    /// What each byte of a bounded output's extent holds before the op writes it.
    std::byte extent_fill{0};
  };

  Launcher() = default;
  explicit Launcher(Options options) : options_(options) {}

  /// Does the one-time work of a step's first run, which must be neither timed nor recorded into a
  /// graph. The stream must outlast the launcher.
  void prepare(device::Stream& stream, BoundStep& bound);

  /// Enqueues one run of a prepared step, on the stream it was prepared with or on one borrowed
  /// through that.
  void enqueue(device::Stream& stream, BoundStep& bound, BoundStep::Addresses addresses);

  /// Throws if an `eval` has met an error, such as a division by zero. All runs must have ended.
  void throw_failed_check() { faults_.throw_failure(); }

  /// Returns the number of rows that the last run gave a bounded output. That run must have ended.
  int64_t read_extent(const BoundStep& bound, size_t operand) const;

 private:
  bool runs_reference(const device::Stream& stream, const BoundStep& bound) const;
  int64_t* extent_counter(size_t operand) const;

  Options options_;
  /// One extent counter for each operand, allocated once a step has a bounded output. The counters
  /// are kept from step to step, because an application's graph may hold their addresses.
  device::Memory extents_;
  fusion::FaultRecord faults_;
};

}  // namespace kerndock::launch
