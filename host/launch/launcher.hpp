#pragma once

#include "launch/bound_step.hpp"

namespace kerndock::launch {

/// Whether the op's host reference runs in place of its kernels, as it does on emu for an op that
/// needs a GPU. Such an op with no reference is an error.
bool needs_stand_in(const loader::Op& op, const device::Info& device);

/// The keys of a requested launch, such as "grid", that an op's last run took no notice of. The
/// user should be warned of them once. A kernel has none.
std::vector<std::string> ignored_launch_keys(const BoundStep& work);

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
    /// Runs every op's reference, on a device whose memory is the host's.
    bool by_reference = false;
    /// What each byte of a bounded output's extent holds before the op writes it.
    std::byte extent_fill{0};
  };

  Launcher() = default;
  explicit Launcher(Options options) : options_(options) {}

  /// Does what a step's first run would otherwise do, which is neither to be timed nor recorded.
  /// The stream must outlast the launcher.
  void prepare(device::Stream& stream, BoundStep& work);

  /// Enqueues one run of a prepared step, on that stream or on one borrowed through it.
  void enqueue(device::Stream& stream, BoundStep& work, BoundStep::Addresses addresses);

  /// The number of rows that the last run gave a bounded output. That run must have ended.
  int64_t read_extent(const BoundStep& work, size_t operand) const;

 private:
  bool runs_reference(const device::Stream& stream, const BoundStep& work) const;
  int64_t* extent_counter(size_t operand) const;

  Options options_;
  /// A counter for each operand, once a step has had a bounded output. They are kept from step to
  /// step, since an application's graph may hold their addresses.
  device::Memory extents_;
};

}  // namespace kerndock::launch
