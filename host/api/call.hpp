#pragma once

#include "api/call_launcher.hpp"

namespace kerndock::api {

/// What a kerndock_call_handle is. It is for one thread at a time.
class Call {
 public:
  Call(HostPtr host, std::string_view op);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  void bind(std::string_view name, const kerndock_tensor* tensor);
  void set(std::string_view name, const Number& value);
  void reset(std::string_view name);
  void set_launch(const kerndock_launch* launch);
  void set_tunable(std::string_view name, int64_t value);
  void set_flags(uint32_t flags);

  Host& host() const { return *host_; }

  void prepare();
  const TensorType& output(std::string_view name);
  /// The tunables and the block, and whether any of them came from the store.
  std::pair<std::map<std::string, int64_t>, bool> configuration();

  void launch(void* stream);
  void run(void* stream);
  double elapsed_milliseconds();
  int64_t extent(std::string_view name);

 private:
  size_t find_output(std::string_view name) const;
  bool is_tunable(std::string_view name) const;
  std::unique_ptr<launch::BoundOp> make_plan(const loader::LaunchRequest& launch,
                                             std::optional<int64_t> count = {}) const;
  void plan_anew();
  void discard_plan();
  device::Stream& borrow_stream(void* handle);

  HostPtr host_;
  loader::PluginPtr plugin_;
  const loader::Op& op_;
  Arguments arguments_;
  loader::LaunchRequest launch_;
  uint32_t flags_ = 0;
  std::optional<CallLauncher> launcher_;
  std::unique_ptr<launch::BoundOp> plan_;
  /// The stream of the last launch, and the handle that the application gave for it.
  std::unique_ptr<device::Stream> stream_;
  void* stream_handle_ = nullptr;
  bool tuned_ = false;
  bool prepared_ = false;   // nothing has changed since prepare()
  bool on_device_ = false;  // and every tensor is on the device, at its place in addresses_
  std::vector<std::byte*> addresses_;
};

}  // namespace kerndock::api

struct kerndock_call_object {
  kerndock::api::Call call;
  std::mutex mutex;
};
