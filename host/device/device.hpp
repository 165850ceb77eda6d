#pragma once

#include <atomic>
#include <optional>

#include "core/finding.hpp"
#include "core/kernel_info.hpp"
#include "device/info.hpp"
#include "device/launch.hpp"
#include "device/stream.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::device {

class StagingPool;

/// Code that has been loaded on a device, with its own instance of each variable.
class Module {
 public:
  virtual ~Module() = default;
  /// A GPU tells only the kernels' names, their parameters' sizes and their limits.
  virtual std::vector<KernelInfo> kernels() = 0;
  virtual void launch(Stream& stream, const std::string& kernel, const Launch& launch,
                      void* const* arguments) = 0;
  /// The memory of a `__device__` or `__constant__` variable, by its mangled name.
  virtual std::span<std::byte> symbol(const std::string& name) = 0;
  /// `attribute` is a CUfunction_attribute.
  virtual int attribute(const std::string& kernel, int attribute) = 0;

 protected:
  /// Refuses more dynamic shared memory than the device has beside the kernel's static.
  void check_shared(Device& device, const std::string& kernel, size_t bytes);
};

/// Work that was recorded once, to be enqueued as a whole.
class Graph {
 public:
  virtual ~Graph() = default;
  /// Enqueues it on the stream that it was recorded for.
  virtual void launch() = 0;
};

/// Makes graphs on one device.
class GraphRecorder {
 public:
  virtual ~GraphRecorder() = default;

  /// Records, without running it, what `body` enqueues on the stream that it is given. Returns null
  /// if `body` fails or does something that cannot be recorded, such as waiting. An `old` graph of
  /// this device is used up; if it has as many steps, that halves the cost.
  virtual std::unique_ptr<Graph> record(Stream& stream, const std::function<void(Stream&)>& body,
                                        std::unique_ptr<Graph> old) = 0;

  /// A step that takes longer than this gains little from a graph, and is better off with a time of
  /// its own.
  virtual double longest_small_step_ms() const = 0;
};

/// Looks for faults in how kernels use one device's memory.
class Sanitizer {
 public:
  virtual ~Sanitizer() = default;

  /// While enabled, it watches the memory that is allocated and the kernels that are launched. The
  /// device must then be used through one stream.
  virtual void set_enabled(bool enabled) = 0;
  /// Waits for the stream, and returns the findings that are new.
  virtual std::vector<Finding> take_findings(Stream& stream) = 0;
  /// Gives an allocation another name in messages.
  virtual void relabel(const void* address, const Label& label) = 0;

  /// Only emu tracks which bytes have been written.
  virtual void mark_defined(const void* /*address*/, size_t /*bytes*/) {}
  virtual void mark_undefined(const void* /*address*/, size_t /*bytes*/) {}
  /// The offset of the first byte that nothing has written, if there is one.
  virtual std::optional<size_t> first_undefined(const void* /*address*/, size_t /*bytes*/) {
    return std::nullopt;
  }
};

/// The kind of memory at some address.
struct Location {
  enum class Kind { pageable, pinned, managed, device };
  Kind kind = Kind::pageable;
  /// The number of the GPU, for device memory.
  int index = 0;
};

/// Owns a CUstream, or pinned host memory.
using Resource = std::unique_ptr<void, void (*)(void*)>;

/// A GPU or emu: its memory, its code and its streams. A thread must activate() it before any other
/// use. Any number of threads may then allocate, transfer and work on streams of their own.
class Device {
 public:
  explicit Device(Info info) : info_(std::move(info)), limit_(info_.memory) {}
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Info& info() const { return info_; }
  /// `attribute` is a CUdevice_attribute.
  virtual int attribute(int attribute) = 0;

  /// Makes this the calling thread's device.
  virtual void activate() = 0;
  /// Waits for the work on all its streams, an application's included.
  virtual void synchronize() = 0;
  /// A reset frees every stream and event, and the driver may crash when it is given one of them.
  virtual bool was_reset() const = 0;

  /// One of the device's own streams. The first always exists. Asking for another makes it, which
  /// only one thread at a time may do.
  Stream& stream(size_t index = 0);
  size_t stream_count() const { return streams_.size(); }
  /// A stream that keeps no order with the default one unless it is `blocking`.
  virtual std::unique_ptr<Stream> make_stream(bool blocking) = 0;
  virtual std::unique_ptr<Event> make_event(bool timed) = 0;
  virtual std::unique_ptr<Module> load(std::span<const std::byte> image) = 0;

  /// A bare CUstream for an application to own, and its end. It is null on emu.
  virtual void* create_stream_handle() { return nullptr; }
  virtual void destroy_stream_handle(void* /*handle*/) {}

  /// Limits what all the streams together may allocate.
  void set_memory_limit(std::optional<size_t> bytes);
  size_t memory_limit() const { return limit_; }
  /// Whether an allocation has failed since the limit was last set.
  bool ran_out() const { return ran_out_; }
  /// What the limit leaves, or what the device has if that is less.
  virtual size_t free_memory();
  /// Returns to the system the freed memory that a GPU's pool keeps for later.
  virtual void trim_memory_pool() {}

  virtual Location locate(const void* address, size_t bytes) = 0;
  /// Whether the address is in device or managed memory.
  bool holds(const void* address);
  virtual Resource allocate_pinned(size_t bytes) = 0;
  virtual StagingPool& staging() = 0;

  /// These two transfers have ended when they return, and wait for no stream, so synchronize first.
  /// `produce` writes the bytes to upload, of which there are at most piece_bytes.
  virtual void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) = 0;
  virtual void download(const void* from, size_t bytes, void* to) = 0;

  virtual Sanitizer& sanitizer() = 0;
  /// Null where nothing is to be recorded.
  virtual GraphRecorder* graph_recorder() = 0;
  /// Says that the process is an application's, and whether it lets jobs record graphs. While a
  /// stream records, none of its threads may wait for the whole device.
  virtual void share_with_application(bool /*may_record*/) {}

 private:
  friend Release;
  friend Stream;

  Info info_;
  size_t limit_;
  std::atomic<bool> ran_out_ = false;
  std::atomic<size_t> used_ = 0;
  std::vector<std::unique_ptr<Stream>> streams_;
};

/// `pool` must outlast the device.
std::unique_ptr<Device> open(const Info& info, platform::ThreadPool& pool);

/// Gives the calling thread its CUDA context back at the end of a scope, so that an application
/// which calls Kerndock finds the one that it had.
class ContextGuard {
 public:
  /// Only restores the context.
  explicit ContextGuard(const Info& info);
  /// Also activates the device.
  explicit ContextGuard(Device& device);
  ~ContextGuard();
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;

 private:
  bool on_gpu_;
  void* context_ = nullptr;
};

}  // namespace kerndock::device
