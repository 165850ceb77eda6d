#pragma once

#include "run/runner.hpp"

namespace kerndock::run {

/// Makes a runner that shares a job between devices, given one stream for each. Every device
/// computes a share of each step's rows and keeps it between steps, so that only halos move.
///
/// Each step becomes a Task. The runner first copies to each device the input rows that it lacks,
/// and then runs the parts side by side, one thread for each device. For example, a blur with a
/// halo of 1 on 100 rows and two GPUs is divided like this:
///
///             reads rows   owns rows   fetches before the next blur
///     GPU 0   0 to 50      0 to 49     row 50, from GPU 1
///     GPU 1   49 to 99     50 to 99    row 49, from GPU 0
///
/// With several ranks, the rows are divided among the ranks first and then among each rank's
/// devices. A step that cannot be split runs whole on the first device of rank 0. The partial
/// results of a sum, a minimum or a maximum are combined on the host.
std::unique_ptr<Runner> make_shared_runner(const std::vector<device::Stream*>& streams,
                                           const RunContext& context);

/// The streams and the memory that a streamed job may use.
struct StreamLayout {
  /// The streams that run the chunks. The devices alternate, so the first `devices` streams are one
  /// of each device.
  std::vector<device::Stream*> streams;
  size_t devices = 1;
  /// The bytes that each device may use.
  size_t memory = 0;
  /// The folder for large values that must be kept from one stage to a later one.
  std::filesystem::path scratch;
};

/// Makes a runner that streams the data through the devices in chunks, for a job that does not fit
/// in their memory.
///
/// The runner does not run a step at once. It queues consecutive steps for as long as they can form
/// one Stage (see stage.hpp), and runs the stage when a step cannot join it or when the executor
/// needs a result. For example, the steps `scale, blur, sum, divide` make two stages, because
/// `divide` has to wait until every chunk has gone through `sum`.
///
/// If a stage does not fit, the runner uses fewer streams and smaller chunks, and at last cuts the
/// stage in two.
std::unique_ptr<Runner> make_streaming_runner(StreamLayout layout, const RunContext& context);

/// Makes a runner that runs steps with `resident`, which keeps the buffers on the devices, until a
/// step runs out of memory. It then moves the buffers to the host, and continues from that step
/// with the runner that `make_streaming` returns. If the step cannot run again, as when it has
/// already changed one of its inputs, its error is thrown.
std::unique_ptr<Runner> make_overflow_runner(
    std::unique_ptr<Runner> resident, std::function<std::unique_ptr<Runner>()> make_streaming,
    std::filesystem::path scratch, const RunContext& context);

}  // namespace kerndock::run
