#pragma once

#include "device/cuda/driver.hpp"
#include "device/device.hpp"

namespace kerndock::device {

/// Makes CUDA graphs by capturing a stream.
class CudaGraphRecorder final : public GraphRecorder {
 public:
  /// While a blocking stream is captured, any use of the default stream fails. That keeps an op
  /// which puts work there out of graphs, but it would fail an application's other threads too. So
  /// after this call, captures are made on a stream that is not blocking.
  void spare_the_default_stream();

  std::unique_ptr<Graph> record(Stream& stream, const std::function<void(Stream&)>& body,
                                std::unique_ptr<Graph> old) override;

  /// Launching a step costs under a microsecond in a graph, and about eight outside one.
  double longest_small_step_ms() const override { return 0.04; }

 private:
  OwnedStream non_blocking_;
};

}  // namespace kerndock::device
