#include "device/cuda/cuda_graph.hpp"

#include <algorithm>
#include <map>

#include "device/cuda/cuda_device.hpp"
#include "device/cuda/cuda_stream.hpp"

namespace kerndock::device {
namespace {

/// An executable CUDA graph, with the scratch memory that its steps use.
class CudaGraph final : public Graph {
 public:
  CudaGraph(CUstream stream, std::vector<std::byte*> scratch)
      : stream_(stream), scratch_(std::move(scratch)) {}
  ~CudaGraph() override {
    for (std::byte* address : scratch_) driver().cuMemFreeAsync(on_device(address), stream_);
  }
  CudaGraph(const CudaGraph&) = delete;
  CudaGraph& operator=(const CudaGraph&) = delete;

  /// Makes `graph` executable, by updating `old` if that is not null and the driver allows it.
  /// Returns false if it fails.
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

/// A stream that is being captured. Allocating on it would put the allocation into the graph, to be
/// done at each replay. So scratch memory comes from another stream, later steps use it again, and
/// the graph keeps it.
class CapturedStream final : public CudaStream {
 public:
  using CudaStream::CudaStream;

  /// Waits until any stream may use the allocations, and hands all of them to the caller.
  std::vector<std::byte*> take_scratch() {
    driver().cuStreamSynchronize(allocator_.get());
    return std::move(allocated_);
  }

 private:
  std::byte* acquire(size_t bytes, const Label& /*label*/) override {
    bytes = std::max<size_t>(bytes, 1);
    if (const auto idle = idle_.find(bytes); idle != idle_.end())
      return idle_.extract(idle).mapped();
    std::byte* address = gpu().allocate_from_pool(bytes, allocator_.get());
    if (address != nullptr) allocated_.push_back(address);
    return address;
  }

  void release(std::byte* address, size_t bytes) noexcept override {
    idle_.emplace(std::max<size_t>(bytes, 1), address);
  }

  OwnedStream allocator_ = create_stream(false);
  std::vector<std::byte*> allocated_;
  /// The allocations that no step is using, by size.
  std::multimap<size_t, std::byte*> idle_;
};

}  // namespace

void CudaGraphRecorder::spare_the_default_stream() {
  if (!non_blocking_) non_blocking_ = create_stream(false);
}

std::unique_ptr<Graph> CudaGraphRecorder::record(Stream& stream,
                                                 const std::function<void(Stream&)>& body,
                                                 std::unique_ptr<Graph> old) {
  const Driver& api = driver();
  auto* const own = static_cast<CUstream>(stream.handle());
  // After this wait, the allocator's stream can reuse the memory that this stream has freed.
  stream.synchronize();
  CapturedStream captured(stream.home(), non_blocking_ ? non_blocking_.get() : own);
  bool succeeded =
      api.cuStreamBeginCapture(captured.get(), CU_STREAM_CAPTURE_MODE_RELAXED) == CUDA_SUCCESS;
  try {
    if (succeeded) body(captured);
  } catch (const std::exception&) {  // If the fault is the step's own, a plain run will meet it.
    succeeded = false;
  }
  CUgraph nodes = nullptr;
  if (api.cuStreamEndCapture(captured.get(), &nodes) != CUDA_SUCCESS) succeeded = false;
  const Owned<CUgraph, &Driver::cuGraphDestroy> owner(nodes);
  auto graph = std::make_unique<CudaGraph>(own, captured.take_scratch());
  if (!succeeded || !graph->instantiate(nodes, static_cast<CudaGraph*>(old.get()))) return nullptr;
  return graph;
}

}  // namespace kerndock::device
