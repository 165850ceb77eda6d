#pragma once

#include <kerndock/host.h>

#include "api/exit.hpp"
#include "api/plugins.hpp"
#include "api/tunings.hpp"
#include "engine/host.hpp"

namespace kerndock::api {

/// What a kerndock_host_handle, its calls and its buffers share. Calls have a Device and plugins of
/// their own, so that they and jobs never wait for each other.
class Host {
 public:
  static std::shared_ptr<Host> open(const kerndock_host_options& options);

  /// Within a ContextGuard.
  Host(const kerndock_host_options& options, const device::Choice& choice);
  ~Host();
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  device::Device& device() { return *device_; }
  /// Wraps one of the application's streams. Null means the default stream.
  std::unique_ptr<device::Stream> borrow_stream(void* handle) {
    return device_->stream().borrow(handle);
  }
  platform::ThreadPool& pool() { return jobs_.pool(); }
  Tunings& tunings() { return tunings_; }
  const Observer& observer() const { return observer_; }
  void end_logging();

  /// Whether the application has reset the GPU. Nothing of this host's may then be destroyed.
  bool was_reset() const { return device_->was_reset(); }

  /// Held while a plugin's code runs on the device, or a plugin comes or goes.
  [[nodiscard]] std::unique_lock<std::mutex> turn() { return std::unique_lock(turn_); }

  /// Calls `body` with the Plugins, during a turn and a ContextGuard.
  template <class Body>
  auto with_plugins(Body body) {
    const device::ContextGuard guard(*device_);
    const auto held = turn();
    return body(plugins_);
  }

  void add_static_plugin(kerndock_entry_function entry);

  /// The end of the op's last launch, on whichever stream. During a turn and a ContextGuard.
  device::Event& last_launch_of(const loader::Op& op);

  results::Report run(const engine::RunRequest& request, bool may_record);

 private:
  void log(LogLevel level, const std::string& message);

  std::optional<device::ContextGuard> closing_;  // the first member, so that it outlasts the others
  std::mutex log_mutex_;
  kerndock_log_function log_;
  void* log_user_;
  Observer observer_;
  Scratch scratch_;
  std::mutex job_mutex_;
  engine::Host jobs_;
  std::unique_ptr<device::Device> device_;
  std::mutex turn_;
  Tunings tunings_;
  std::map<std::string, std::unique_ptr<device::Event>> last_launches_;
  Plugins plugins_;
};

using HostPtr = std::shared_ptr<Host>;

/// Refuses null.
const HostPtr& host_of(kerndock_host_handle handle);

}  // namespace kerndock::api

struct kerndock_host_object {
  kerndock::api::HostPtr host;
};
