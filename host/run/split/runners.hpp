#pragma once

#include "run/runner.hpp"

namespace kerndock::run {

/// Gives each device a share of every step's rows, which stays there between steps; only halos
/// move.
std::unique_ptr<Runner> make_shared_runner(const std::vector<device::Stream*>& streams,
                                           const RunContext& context);

struct StreamLayout {
  /// Streams for the work, the devices taking turns: the first `devices` are one of each.
  std::vector<device::Stream*> streams;
  size_t devices = 1;
  size_t memory = 0;  // that each device may use
  /// Where values that outlive a pass over the data wait.
  std::filesystem::path scratch;
};

/// Takes the data through the devices in chunks, each through as many steps as can go together.
std::unique_ptr<Runner> make_streaming_runner(StreamLayout layout, const RunContext& context);

/// Runs steps with `resident`, which keeps the buffers on the devices, until a step runs out of
/// memory. Then it moves the buffers to the host, and goes on from that step with the runner that
/// `make_streaming` gives. If the step has destroyed one of its inputs by then, its error is
/// thrown.
std::unique_ptr<Runner> make_overflow_runner(
    std::unique_ptr<Runner> resident, std::function<std::unique_ptr<Runner>()> make_streaming,
    std::filesystem::path scratch, const RunContext& context);

}  // namespace kerndock::run
