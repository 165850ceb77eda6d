#include "blocking_streams.hpp"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "current.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's names, which bypass the bridge
extern "C" decltype(cudaEventRecord) __real_cudaEventRecord;
extern "C" decltype(cudaStreamWaitEvent) __real_cudaStreamWaitEvent;
// NOLINTEND(bugprone-reserved-identifier)

namespace kerndock::bridge {

std::atomic<int> blocking_stream_count;

/// The blocking streams that one call has made or named.
class UsedStreams {
 public:
  explicit UsedStreams(cudaStream_t of_call) : of_call_(of_call) {
    cudaEventCreateWithFlags(&event_, cudaEventDisableTiming);
  }
  ~UsedStreams() { cudaEventDestroy(event_); }
  UsedStreams(const UsedStreams&) = delete;
  UsedStreams& operator=(const UsedStreams&) = delete;

  void add(cudaStream_t stream) {
    if (std::ranges::count(streams_, stream) > 0) return;
    streams_.push_back(stream);
    make_wait(stream, of_call_);
  }

  void remove(cudaStream_t stream) {
    if (std::erase(streams_, stream) > 0) make_wait(of_call_, stream);
  }

  void hold_the_call() {
    for (cudaStream_t stream : streams_) make_wait(of_call_, stream);
  }

  void wait_for_the_call() {
    for (cudaStream_t stream : streams_) make_wait(stream, of_call_);
  }

 private:
  /// A failure here becomes the runtime's last error, which fails the call.
  void make_wait(cudaStream_t waiting, cudaStream_t earlier) {
    if (__real_cudaEventRecord(event_, earlier) == cudaSuccess)
      __real_cudaStreamWaitEvent(waiting, event_, 0);
  }

  cudaStream_t of_call_;
  cudaEvent_t event_ = nullptr;
  std::vector<cudaStream_t> streams_;
};

namespace {

/// The plugin's blocking streams, each with its GPU. A stream cannot be asked for its flags while
/// it is being captured.
struct KnownStreams {
  std::mutex mutex;
  std::vector<std::pair<cudaStream_t, int>> streams;
};

/// Never destroyed, since a plugin's static destructors may still end streams.
KnownStreams& known_streams() {
  alignas(KnownStreams) static std::byte storage[sizeof(KnownStreams)];
  static auto* const instance = new (storage) KnownStreams;
  return *instance;
}

/// Whether this thread is in a call whose stream stands in for the default one.
bool is_default_stream_mapped() {
  const kerndock_call* call = current().call;
  return call != nullptr && call->device_kind == KERNDOCK_DEVICE_CUDA &&
         call->stream != cudaStreamLegacy;
}

void use_if_blocking(cudaStream_t stream) {
  Current& now = current();
  if (stream == now.call->stream) return;
  {
    KnownStreams& known = known_streams();
    const std::scoped_lock lock(known.mutex);
    if (std::ranges::count(known.streams, std::pair(stream, now.call->device_index)) == 0) return;
  }
  if (now.used_streams == nullptr)
    now.used_streams = new UsedStreams(static_cast<cudaStream_t>(now.call->stream));
  now.used_streams->add(stream);
}

}  // namespace

void note_stream_created(cudaStream_t stream, unsigned flags) {
  int gpu = 0;
  if ((flags & cudaStreamNonBlocking) != 0 || cudaGetDevice(&gpu) != cudaSuccess) return;
  {
    KnownStreams& known = known_streams();
    const std::scoped_lock lock(known.mutex);
    known.streams.emplace_back(stream, gpu);
    ++blocking_stream_count;
  }
  // The op may hand the stream to a library, whose use of it the bridge does not see.
  if (is_default_stream_mapped()) use_if_blocking(stream);
}

void note_stream_ending(cudaStream_t stream) {
  if (current().used_streams != nullptr) current().used_streams->remove(stream);
  KnownStreams& known = known_streams();
  const std::scoped_lock lock(known.mutex);
  std::erase_if(known.streams, [&](const auto& entry) { return entry.first == stream; });
  if (known.streams.empty()) known.streams.shrink_to_fit();  // Nothing else would free its memory.
  blocking_stream_count = static_cast<int>(known.streams.size());
}

void join_blocking_streams() {
  const std::unique_ptr<UsedStreams> used(std::exchange(current().used_streams, nullptr));
  if (used) used->hold_the_call();
}

bool StreamOrder::enter(cudaStream_t stream) {
  if (!is_default_stream_mapped()) return false;
  if (stream != nullptr && stream != cudaStreamLegacy) {
    use_if_blocking(stream);
    return false;
  }
  if (current().used_streams == nullptr) return false;
  current().used_streams->hold_the_call();
  return true;
}

void StreamOrder::leave_default_stream() { current().used_streams->wait_for_the_call(); }

}  // namespace kerndock::bridge
