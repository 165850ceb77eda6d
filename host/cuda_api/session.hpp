#pragma once

// CUDA's runtime and driver APIs, implemented once, on emu.
//
//   session     all that one program, plugin or library has made
//   functions   the table from a name, such as "cudaMalloc", to its implementation
//   api_call    one call: its session, its thread, and how its failure becomes an error code
//   objects/    contexts, memory, arrays and loaded code
//   work/       streams, events, graphs, and the operations that they hold
//   functions/  the functions themselves. Where the two APIs agree, one function serves both
//   divert      how a CUDA runtime that is linked into other code is sent here

#include <condition_variable>
#include <mutex>

#include "cuda_api/work/stream.hpp"
#include "device/emu/emu_stream.hpp"

namespace kerndock::cuda_api {

/// Hears what a program is not told, or is told only as a number. It is called with the session
/// locked.
class SessionObserver {
 public:
  virtual ~SessionObserver() = default;

  /// A call needed something that emu does not have.
  virtual void on_lack(const std::string& message) = 0;
  /// Work on a GPU has failed, often with a ptx::Fault. The program learns of it when it waits.
  virtual void on_fault(const Error& error) = 0;
  /// A launch with `<<<>>>` was refused, and only cudaGetLastError can tell the program of that.
  virtual void on_silent_refusal() {}
  /// A call has now told the program of a fault, or of a silent refusal.
  virtual void on_program_told() {}
  /// A launch was refused, as a GPU would have refused it.
  virtual void on_refused_launch(const std::string& message) = 0;

  // These two alone may be called without the lock.

  /// The sanitizer may have new findings.
  virtual void on_possible_findings() {}
  virtual void on_kernel_end() {}
};

/// The shape of a launch, between `<<<>>>` and the call that follows it.
struct LaunchConfiguration {
  dim3 grid;
  dim3 block;
  size_t shared = 0;
  cudaStream_t stream = nullptr;
};

/// What CUDA keeps for each host thread.
struct ThreadState {
  uint64_t number = 0;
  /// The current context is the last.
  std::vector<Context*> contexts;
  cudaError_t last_error = cudaSuccess;
  std::string last_explanation;
  cudaStreamCaptureMode capture_mode = cudaStreamCaptureModeGlobal;
  std::vector<LaunchConfiguration> configurations;
  /// Whether the thread's next launch comes from `<<<>>>`, which returns no error code.
  bool is_launching_silently = false;
  bool has_silent_refusal = false;
};

/// The kernel or the variable that a host address stands for.
struct HostSymbol {
  std::shared_ptr<Library> library;
  std::string name;
  std::shared_ptr<Kernel> kernel;  // null for a variable
};

/// The state of CUDA for one program, or for one plugin on one stream of the host's. Any thread may
/// call into it, and `mutex` guards all of it.
class Session {
 public:
  struct Options {
    int gpus = 1;
    /// Zero chooses 80, or 90 if none of the code that is registered has PTX for 80 or lower.
    int capability = 0;
    /// False if the host shares the GPU, whose buffers a reset would destroy on a real one.
    bool may_reset = false;
  };

  /// `home` is a stream of emu's, which memory is allocated through. It and the observer must
  /// outlast the session.
  Session(device::Stream& home, SessionObserver& told, Options options);
  /// Waits for all the work.
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  int capability();
  /// Returns a CUdevice_attribute. It may be called without the lock once a context exists.
  int attribute(const Gpu& gpu, int which);

  ThreadState& calling_thread();
  Context& add_context(Gpu& gpu);
  /// Destroys all that a context holds. Its work must have ended.
  void clear(Context& context);

  /// Tells the StreamChecker that the host's own work on the default stream, which `name`
  /// describes, writes all the operands of the running step. The session must be locked.
  void note_work_on_operands(std::string_view name);
  /// Tells it that the host has waited for the default stream.
  void note_wait_for_default_stream();

  /// Waits for all the work and writes out what it printed. Then forgets any fault, as the host
  /// goes on with other jobs. Returns what the calling thread's last error was about, if it has
  /// one.
  std::optional<std::string> settle();

  device::EmuDevice& emu;
  SessionObserver& observer;
  const bool may_reset;
  StreamChecker checker;

  std::mutex mutex;
  /// Notified whenever a task ends or stalls.
  std::condition_variable progress;
  size_t stream_threads = 0;
  size_t streams_made = 0;

  /// Set by the first call that needs a GPU. A process that is forked after that cannot use one.
  std::optional<unsigned> initialized_in_generation;
  std::deque<Gpu> gpus;
  std::vector<std::shared_ptr<Context>> contexts;
  Allocations allocations;
  ptx::Textures textures;
  std::map<uint64_t, TextureDescriptions> texture_descriptions;
  Handles handles;
  std::vector<std::weak_ptr<Library>> libraries;
  std::unordered_map<const void*, HostSymbol> host_symbols;
  /// The handle that each fatbin's wrapper was registered under.
  std::unordered_map<const void*, void*> registered_wrappers;
  std::vector<std::shared_ptr<Capture>> captures;

  /// Either makes it possible for something to write to memory while a kernel polls it.
  bool shares_memory_with_host = false;
  bool has_several_streams = false;

  /// While the host records one of its own graphs, the stream that takes all the work.
  device::EmuStream* recording_stream = nullptr;

 private:
  int capability_;
  std::unordered_map<uint64_t, ThreadState> threads_;
};

}  // namespace kerndock::cuda_api
