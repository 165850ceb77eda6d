#include "core/error.hpp"
#include "device/cuda/cuda_device.hpp"

namespace kerndock::device {
namespace {

class CudaGraph final : public Graph {
 public:
  CudaGraph(CUstream stream, std::vector<std::byte*> scratch)
      : stream_(stream), scratch_(std::move(scratch)) {}
  ~CudaGraph() override {
    for (std::byte* address : scratch_) driver().cuMemFreeAsync(on_device(address), stream_);
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;

  /// `old` may be null.
  bool instantiate(CUgraph graph, CudaGraph* old) {
    CUgraphExecUpdateResultInfo outcome{};
    if (old != nullptr &&
        driver().cuGraphExecUpdate(old->executable_.get(), graph, &outcome) == CUDA_SUCCESS) {
      executable_ = std::move(old->executable_);
      return true;
    }
    CUgraphExec executable = nullptr;
    if (driver().cuGraphInstantiateWithFlags(&executable, graph, 0) != CUDA_SUCCESS) return false;
    executable_.reset(executable);
    return true;
  }

  void launch() override {
    check(driver().cuGraphLaunch(executable_.get(), stream_), "the GPU failed");
  }

 private:
  CUstream stream_;
  std::vector<std::byte*> scratch_;
  Owned<CUgraphExec, &Driver::cuGraphExecDestroy> executable_;
};

}  // namespace

/// Allocating on the recorded stream would put the allocation into the graph, to be done at each
/// replay. So scratch memory comes from another stream, and later steps use it again.
std::byte* CudaDevice::acquire_for_graph(size_t bytes) {
  if (const auto idle = recording_->idle.find(bytes); idle != recording_->idle.end()) {
    return recording_->idle.extract(idle).mapped();
  }
  std::byte* address = from_pool(bytes, recording_->allocator.get());
  if (address != nullptr) recording_->allocated.push_back(address);
  return address;
}

/// While a blocking stream records, any use of the default stream fails. That is how an op that
/// puts work there is kept out of graphs, but it would fail an application's other threads too.
void CudaDevice::allow_recording(bool allowed) {
  may_record_ = allowed;
  if (allowed && !recording_stream_) recording_stream_ = make_stream();
}

std::unique_ptr<Graph> CudaDevice::record(const std::function<void()>& body,
                                          std::unique_ptr<Graph> old) {
  const Driver& api = driver();
  synchronize();  // so that the other stream can have what this one freed
  CUstream stream = recording_stream_ ? recording_stream_.get() : stream_.get();
  recording_.emplace().stream = stream;
  bool recorded = api.cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED) == CUDA_SUCCESS;
  try {
    if (recorded) body();
  } catch (const std::exception&) {  // a plain run will meet it again, if it is the step's own
    recorded = false;
  }
  CUgraph captured = nullptr;
  recorded = api.cuStreamEndCapture(stream, &captured) == CUDA_SUCCESS && recorded;
  const Owned<CUgraph, &Driver::cuGraphDestroy> owner(captured);
  api.cuStreamSynchronize(recording_->allocator.get());
  auto graph = std::make_unique<CudaGraph>(stream_.get(), std::move(recording_->allocated));
  recording_.reset();
  if (!recorded || !graph->instantiate(captured, static_cast<CudaGraph*>(old.get())))
    return nullptr;
  return graph;
}

}  // namespace kerndock::device
