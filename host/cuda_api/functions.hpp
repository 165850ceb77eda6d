#pragma once

#include <string>
#include <string_view>

#include "platform/diversion.hpp"

namespace kerndock::cuda_api {

class Session;

/// The newest CUDA whose functions emu knows, as CUDA writes its versions.
inline constexpr int newest_cuda = 13000;
inline constexpr int oldest_cuda = 12000;

/// One symbol of CUDA's runtime or driver, such as cudaMemcpy_ptds or cuMemAlloc_v2. Several may
/// share one implementation, which learns from here what it was called as.
struct Function {
  /// Returns the implementation, and makes this thread's next call of it count as a call of this
  /// function in `session`. With no session, that call fails.
  void* select(Session* session) const;

  /// The name in CUDA's documentation, with no suffix.
  std::string name;
  void* implementation = nullptr;
  /// The version of the runtime that the caller was built with. It means nothing for the driver.
  int runtime_version = 0;
  bool is_driver = false;
  /// Whether the null stream means the thread's own default stream.
  bool has_per_thread_stream = false;
  /// Whether it is one of those that work before cuInit, and do not start the runtime.
  bool needs_no_gpu = false;
};

/// Returns a function by its symbol. One that emu lacks fails by name when it is called.
const Function& find_function(std::string_view symbol, int runtime_version);

/// Returns the function that a diverted entry point stands for.
const Function& function_of(platform::Diversion& diversion);

/// The session of the calls that come through diverted entry points, and through those that
/// cuGetProcAddress gives out. A thread uses the one that it has entered, and else the one that any
/// thread has entered last.
class SessionScope {
 public:
  explicit SessionScope(Session& session);
  ~SessionScope();
  SessionScope(const SessionScope&) = delete;
  SessionScope& operator=(const SessionScope&) = delete;

 private:
  Session& session_;
  Session* outer_;
};

/// A platform::SelectFunction that sends each call to the session of the current SessionScope.
void* select_in_scope(platform::Diversion* diversion);

}  // namespace kerndock::cuda_api
