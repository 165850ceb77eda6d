#pragma once

#include <atomic>
#include <filesystem>
#include <optional>

#include "core/kernel_info.hpp"
#include "core/suppressions.hpp"
#include "device/info.hpp"
#include "device/launch.hpp"
#include "device/stream.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::ptx {
struct TensorMap;
}

namespace kerndock::device {

class ModuleCache;
class StagingPool;

/// Code that has been loaded on a device, with its own instance of each variable.
class Module {
 public:
  virtual ~Module() = default;
  /// Lists the kernels. A GPU reports only their names, their parameters' sizes and their limits.
  virtual std::vector<KernelInfo> kernels() = 0;
  /// Enqueues a kernel. `arguments` has one pointer to the bytes of each parameter.
  virtual void launch(Stream& stream, const std::string& kernel, const Launch& launch,
                      void* const* arguments) = 0;
  /// Returns the memory of a `__device__` or `__constant__` variable, given its mangled name.
  virtual std::span<std::byte> symbol(const std::string& name) = 0;
  /// Returns the value of one of a kernel's attributes. `attribute` is a CUfunction_attribute.
  virtual int attribute(const std::string& kernel, int attribute) = 0;

 protected:
  /// Refuses more dynamic shared memory than the device has left beside the kernel's static shared
  /// memory.
  void check_shared(Device& device, const std::string& kernel, size_t bytes);
  /// Returns the most shared memory that a block of this module may have.
  virtual size_t most_shared(Device& device) const;
};

/// Work that was recorded once, to be enqueued as a whole.
class Graph {
 public:
  virtual ~Graph() = default;
  /// Enqueues the graph on the stream that it was recorded for.
  virtual void launch() = 0;
};

/// Makes graphs on one device.
class GraphRecorder {
 public:
  virtual ~GraphRecorder() = default;

  /// Records, without running it, what `body` enqueues on the stream that it is given. Returns null
  /// if `body` fails or does something that cannot be recorded, such as waiting. `old` may be an
  /// earlier graph of this device. If it has as many steps, a GPU updates it, which halves the
  /// cost.
  virtual std::unique_ptr<Graph> record(Stream& stream, const std::function<void(Stream&)>& body,
                                        std::unique_ptr<Graph> old) = 0;

  /// Returns the longest time at which a step counts as small. A slower step gains little from a
  /// graph, and would lose its own time in the report.
  virtual double longest_small_step_ms() const = 0;
};

/// Looks for faults in how kernels use one device's memory.
class Sanitizer {
 public:
  virtual ~Sanitizer() = default;

  /// While enabled, the sanitizer watches the memory that is allocated and the kernels that are
  /// launched. The device must then be used through one stream.
  virtual void set_enabled(bool enabled) = 0;
  /// Waits for the stream, and returns the findings that are new.
  virtual std::vector<Finding> take_findings(Stream& stream) = 0;
  /// Gives an allocation another name in messages.
  virtual void relabel(const void* address, const Label& label) = 0;

  // Only emu does the rest. ptx::Sanitizer describes these functions.
  virtual void forget_findings() {}
  virtual void mark_defined(const void* /*address*/, size_t /*bytes*/) {}
  virtual void mark_undefined(const void* /*address*/, size_t /*bytes*/,
                              const std::optional<Finding>& /*origin*/) {}
  virtual std::optional<UndefinedByte> first_undefined(const void* /*address*/, size_t /*bytes*/) {
    return std::nullopt;
  }
  virtual void check_copy_to_host(const void* /*from*/, size_t /*bytes*/) {}
  virtual void name_step(std::string_view /*label*/) {}
  virtual bool watches_operands() const { return false; }
  virtual void set_operands(const std::vector<OperandMemory>& /*operands*/) {}
};

/// Reads the file of suppressions that the environment names, if it names one.
Suppressions load_suppressions();
Suppressions load_suppressions(const std::filesystem::path& file);

/// Whether KERNDOCK_SANITIZE is on. A value that is neither on nor off is an error.
bool is_sanitizing_asked_for();

/// The kind of memory at some address.
struct Location {
  enum class Kind { pageable, pinned, managed, device };
  Kind kind = Kind::pageable;
  /// The number of the GPU, for device memory.
  int index = 0;
};

/// Owns pinned host memory.
using PinnedMemory = std::unique_ptr<void, void (*)(void*)>;

/// A GPU or emu: its memory, its code and its streams. A thread must activate() it before any other
/// use. Any number of threads may then allocate, transfer and work on streams of their own.
class Device {
 public:
  explicit Device(Info info) : info_(std::move(info)), limit_(info_.memory) {}
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  const Info& info() const { return info_; }
  /// Returns the value of one of the device's attributes. `attribute` is a CUdevice_attribute.
  virtual int attribute(int attribute) = 0;

  /// Makes this the calling thread's device.
  virtual void activate() = 0;
  /// Waits for the work on all the device's streams, including those of an application.
  virtual void synchronize() = 0;
  /// Whether the GPU has been reset since it was opened. A reset frees every stream and event, and
  /// the driver may crash when it is given one of them.
  virtual bool was_reset() const = 0;

  /// Returns one of the device's own streams. The first always exists. Any other is made when it is
  /// first asked for, which only one thread at a time may do.
  Stream& stream(size_t index = 0);
  size_t stream_count() const { return streams_.size(); }
  /// Makes a stream. Its work is ordered with that of the default stream only if it is `blocking`.
  virtual std::unique_ptr<Stream> make_stream(bool blocking) = 0;
  virtual std::unique_ptr<Event> make_event(bool timed) = 0;
  /// Loads a module from PTX text, a cubin or a fatbin.
  virtual std::unique_ptr<Module> load(std::span<const std::byte> image) = 0;
  virtual ModuleCache& module_cache() = 0;

  /// Writes the 128 bytes of this device's CUtensorMap for a valid description.
  virtual void encode_tensor_map(const ptx::TensorMap& map, std::byte* to) = 0;

  /// These two functions create and destroy a bare CUstream for an application to own. The handle
  /// is null on emu.
  virtual void* create_stream_handle() { return nullptr; }
  virtual void destroy_stream_handle(void* /*handle*/) {}

  /// Limits what all the streams together may allocate.
  void set_memory_limit(std::optional<size_t> bytes);
  size_t memory_limit() const { return limit_; }
  /// Whether an allocation has failed since the limit was last set.
  bool ran_out() const { return ran_out_; }
  /// Returns the bytes that the limit leaves, or the bytes that the device has free if they are
  /// fewer.
  virtual size_t free_memory();
  /// Returns to the system the freed memory that a GPU's pool keeps for later.
  virtual void trim_memory_pool() {}

  /// Tells which kind of memory a range of addresses lies in.
  virtual Location locate(const void* address, size_t bytes) = 0;
  /// Whether the address is in device or managed memory.
  bool holds(const void* address);
  /// Returns where host code, such as an op's reference, finds the bytes at an address of emu's.
  virtual std::byte* on_host(std::byte* address) { return address; }
  virtual PinnedMemory allocate_pinned(size_t bytes) = 0;
  virtual StagingPool& staging() = 0;

  /// These two transfers have ended when they return. They wait for no stream, so synchronize
  /// first. `produce` writes the bytes to upload, of which there may be at most piece_bytes.
  virtual void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) = 0;
  virtual void download(const void* from, size_t bytes, void* to) = 0;

  virtual Sanitizer& sanitizer() = 0;
  /// Returns null if the device is not to record graphs.
  virtual GraphRecorder* graph_recorder() = 0;
  /// Tells the device that the process belongs to an application, and whether jobs may record
  /// graphs. The application decides that, because none of its threads may wait for the whole
  /// device while a stream records.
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

/// Opens the device that `info` describes. `pool` must outlast the device.
std::unique_ptr<Device> open(const Info& info, platform::ThreadPool& pool);

/// Restores the calling thread's CUDA context at the end of a scope, so that a call into Kerndock
/// leaves an application's context as it was.
class ContextGuard {
 public:
  /// Saves the thread's context, and activates nothing.
  explicit ContextGuard(const Info& info);
  /// Saves the thread's context, and activates the device.
  explicit ContextGuard(Device& device);
  ~ContextGuard();
  ContextGuard(const ContextGuard&) = delete;
  ContextGuard& operator=(const ContextGuard&) = delete;

 private:
  bool on_gpu_;
  void* context_ = nullptr;
};

}  // namespace kerndock::device
