#include "loader/attachment.hpp"

#include "core/error.hpp"
#include "loader/services.hpp"

namespace kerndock::loader {

Attachment::Attachment(const Table& table, device::Device& device) : device_(device) {
  if (table.attach == nullptr) return;
  Frame(this).invoke(table.attach);
  device.synchronize();  // later work may come on another stream
}

Attachment::~Attachment() {
  try {
    device_.activate();
    device_.synchronize_all();  // an application may have launched it on any stream
    for (const auto& [op, state] : states_) {
      if (op->destroy == nullptr) continue;
      Frame frame(this);
      frame.op_data = op->data;
      frame.state = state;
      frame.invoke(op->destroy);
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the state goes with the library
  }
}

void* Attachment::state(const Op& op) {
  if (op.create == nullptr) return nullptr;
  if (const auto found = states_.find(&op); found != states_.end()) return found->second;
  device_.on_default_stream([&] {
    Frame frame(this);
    frame.op_data = op.data;
    frame.invoke(op.create);
    states_[&op] = frame.state;
  });
  return states_[&op];
}

device::Module& Attachment::module(kerndock_image image) {
  std::unique_ptr<device::Module>& module = modules_[image.data];
  if (!module) module = device_.load({static_cast<const std::byte*>(image.data), image.size});
  return *module;
}

void* Attachment::allocate(size_t bytes) {
  device::Memory memory = device_.allocate(bytes, {"the plugin's own memory"});
  void* address = memory.get();
  allocations_[address] = std::move(memory);
  return address;
}

void Attachment::release(void* address) {
  if (allocations_.erase(address) == 0) {
    throw device_error("it frees memory that it did not allocate, or frees it twice");
  }
}

Frame::Frame(Attachment* on) : kerndock_call{sizeof(kerndock_call)}, attachment(on) {
  message.front() = '\0';
  error = message.data();
  error_size = message.size();
  if (on == nullptr) return;
  const device::Info& info = on->device().info();
  device_kind = info.kind == device::Kind::cuda ? KERNDOCK_DEVICE_CUDA : KERNDOCK_DEVICE_EMU;
  device_index = info.index;
  stream = on->device().stream();
  host = &services;
}

void Frame::invoke(kerndock_function function) {
  kerndock_status status = KERNDOCK_OK;
  try {
    status = function(this);
  } catch (const std::exception& thrown) {
    throw device_error("it threw an exception: {}", thrown.what());
  } catch (...) {
    throw device_error("it threw an exception that is no std::exception");
  }
  if (service_failure) std::rethrow_exception(service_failure);
  if (status == KERNDOCK_OK) return;
  message.back() = '\0';
  const ErrorKind kind = status == KERNDOCK_INVALID       ? ErrorKind::input
                         : status == KERNDOCK_UNSUPPORTED ? ErrorKind::plugin
                                                          : ErrorKind::device;
  throw Error(kind, message.front() != '\0'
                        ? message.data()
                        : fmt::format("it failed with status {}, and gave no reason", status));
}

}  // namespace kerndock::loader
