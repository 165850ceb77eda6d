#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "device/info.hpp"
#include "device/launch.hpp"
#include "device/sharing.hpp"
#include "platform/thread_pool.hpp"
#include "ptx/module.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::device {

class Device;
using ptx::Finding;
using ptx::FindingKind;

struct Release {
  Device* device = nullptr;
  size_t bytes = 0;
  void operator()(std::byte* address) const;
};

/// Device memory. Work that is already enqueued may go on using it after it is released.
using Memory = std::unique_ptr<std::byte, Release>;

/// How messages speak of an allocation.
struct Label {
  std::string name;
  size_t element_size = 1;
};

/// Code loaded on a device.
class Module {
 public:
  virtual ~Module() = default;
  /// A GPU tells only their names, their parameters' sizes and their limits.
  virtual std::vector<ptx::KernelInfo> kernels() = 0;
  virtual void launch(const std::string& kernel, const Launch& launch, void* const* arguments) = 0;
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
  virtual void launch() = 0;
};

/// A device and one stream of work on it. Unless a function says otherwise, one thread at a time
/// may use it, after activate(), and its work is enqueued.
class Device {
 public:
  explicit Device(Info info) : info_(std::move(info)), limit_(info_.memory) {}
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Info& info() const { return info_; }

  /// Makes this the calling thread's device.
  virtual void activate() = 0;
  virtual void* stream() = 0;
  virtual void synchronize() = 0;
  /// Also waits for the work on every other stream.
  virtual void synchronize_all() {}
  /// Calls `body` while stream() is CUDA's legacy default stream, which keeps order with every
  /// stream from cudaStreamCreate and with libraries that were given no stream. What `body`
  /// enqueues follows the work so far, and precedes all later work. During a capture, it only calls
  /// `body`.
  virtual void on_default_stream(const std::function<void()>& body) { body(); }
  /// `attribute` is a CUdevice_attribute.
  virtual int attribute(int attribute) = 0;
  virtual std::unique_ptr<Module> load(std::span<const std::byte> image) = 0;

  /// Aligned to 256 bytes, or to 16 while a GPU sanitizes. The contents are undefined.
  Memory allocate(size_t bytes, const Label& label);
  void set_memory_limit(std::optional<size_t> bytes);
  size_t memory_limit() const { return limit_; }
  /// Whether an allocation has failed since the limit was last set.
  bool ran_out() const { return ran_out_; }
  virtual size_t free_memory();
  /// Empties the pool, for other streams to use.
  virtual void give_back_memory() {}
  virtual bool holds(const void* address) = 0;
  virtual void relabel(const void* /*address*/, const Label& /*label*/) {}

  /// Either side may be host memory.
  virtual void copy(void* to, const void* from, size_t bytes) = 0;
  virtual void fill(void* to, std::span<const std::byte> element, size_t count) = 0;

  /// Transfers, for any number of threads at once. They are done when they return, and do not wait
  /// for the stream: synchronize first. `produce` writes the piece, of at most piece_bytes.
  virtual void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) = 0;
  virtual void download(const void* from, size_t bytes, void* to) = 0;

  virtual bool can_record() const { return false; }
  /// For a host inside an application. While a stream records, no thread of the process may wait
  /// for the whole device.
  virtual void allow_recording(bool /*allowed*/) {}
  /// Records what `body` enqueues, without running it. Null if it fails, or does what cannot be
  /// recorded, such as waiting. An `old` graph of this device is used up; if it has as many steps,
  /// that halves the cost.
  virtual std::unique_ptr<Graph> record(const std::function<void()>& /*body*/,
                                        std::unique_ptr<Graph> /*old*/ = nullptr) {
    return nullptr;
  }

  /// Notes the moment at which the stream gets this far. Marks count from 0 after clear_marks().
  size_t mark();
  /// Waits for the second mark.
  double milliseconds(size_t from, size_t to);
  void clear_marks() { marks_ = 0; }

  /// For sharing the device with an application.
  virtual std::unique_ptr<Event> make_event(bool timed) = 0;
  /// Another stream, for a Visit to bring; null on emu. own_stream() takes back a released one.
  virtual Resource new_stream() { return own_stream(nullptr); }
  virtual Resource own_stream(void* stream) {
    return {stream, [](void*) {}};
  }
  virtual Resource pin(size_t bytes) = 0;
  virtual Location locate(const void* address, size_t bytes) = 0;
  /// Whether the stream's work is going into somebody's graph.
  virtual bool is_captured() { return false; }

  /// Watches the memory allocated, and the kernels launched, from now on.
  virtual void set_sanitizing(bool on) = 0;
  /// Waits for the stream, and gives what is new.
  virtual std::vector<Finding> take_findings() = 0;
  /// Only emu tracks which bytes have been written.
  virtual void mark_defined(const void* /*address*/, size_t /*bytes*/) {}
  virtual void mark_undefined(const void* /*address*/, size_t /*bytes*/) {}
  virtual std::optional<size_t> first_undefined(const void* /*address*/, size_t /*bytes*/) {
    return std::nullopt;
  }

  /// After a fault a GPU is of no more use to this process.
  virtual bool is_lost() { return false; }
  /// A reset frees every stream and event, and the driver may crash when it is given one of them.
  virtual bool was_reset() const { return false; }

 protected:
  /// Null if there is no room.
  virtual std::byte* acquire(size_t bytes, const Label& label) = 0;
  virtual void release(std::byte* address, size_t bytes) noexcept = 0;

 private:
  friend Release;
  Info info_;
  size_t limit_;
  std::atomic<bool> ran_out_ = false;
  std::atomic<size_t> used_ = 0;
  std::vector<std::unique_ptr<Event>> events_;  // the marks, and spare ones
  size_t marks_ = 0;
};

/// `pool` must outlast the device.
std::unique_ptr<Device> open(const Info& info, platform::ThreadPool& pool);

}  // namespace kerndock::device
