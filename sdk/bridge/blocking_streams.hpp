#pragma once

#include <cuda_runtime_api.h>

#include <atomic>

// CUDA keeps order between its default stream and every blocking stream, which is what
// cudaStreamCreate makes. The host runs most ops on the real default stream, where that order comes
// by itself. A capturable op runs on the caller's stream instead, so the bridge keeps the order
// with events, which a graph can record too. In
//
//     fill<<<grid, block>>>(x);
//     add_one<<<grid, block, 0, own>>>(x);
//
// `own` is made to wait for the call's stream before add_one, and the call's stream waits for `own`
// when the op returns.
namespace kerndock::bridge {

/// How many blocking streams the plugin has. While there are none, ordering costs only this load.
extern std::atomic<int> blocking_stream_count;

void note_stream_created(cudaStream_t stream, unsigned flags);
void note_stream_ending(cudaStream_t stream);

/// Makes the current call's stream wait for the blocking streams that the call has used.
void join_blocking_streams();

/// Surrounds one of the plugin's CUDA calls that names a stream.
class StreamOrder {
 public:
  explicit StreamOrder(cudaStream_t stream) {
    if (blocking_stream_count.load(std::memory_order_relaxed) > 0) is_default_ = enter(stream);
  }
  ~StreamOrder() {
    if (is_default_) leave_default_stream();
  }
  StreamOrder(const StreamOrder&) = delete;
  StreamOrder& operator=(const StreamOrder&) = delete;

 private:
  /// Returns whether the blocking streams must wait for the work that is about to be enqueued.
  static bool enter(cudaStream_t stream);
  static void leave_default_stream();

  bool is_default_ = false;
};

}  // namespace kerndock::bridge
