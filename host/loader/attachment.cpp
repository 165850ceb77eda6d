#include "loader/attachment.hpp"

#include "core/error.hpp"
#include "loader/services.hpp"

namespace kerndock::loader {

namespace {

/// Throws what has gone wrong in an op's CUDA calls on emu. CUDA's last error is passed over if the
/// op has refused its arguments or its device, since the op's own reason then says more.
void throw_trouble(const EmuSession::Trouble& trouble, kerndock_status status) {
  if (trouble.failure && trouble.failure->kind() == ErrorKind::plugin) {
    throw plugin_error("{}; declare the op .gpu_only()", trouble.failure->what());
  }
  if (trouble.failure) throw Error(*trouble.failure);
  if (trouble.refused_launch) throw Error(*trouble.refused_launch);
  if (trouble.last_error && (status == KERNDOCK_OK || status == KERNDOCK_FAILED)) {
    throw Error(*trouble.last_error);
  }
}

ErrorKind error_kind_of(kerndock_status status) {
  if (status == KERNDOCK_INVALID) return ErrorKind::input;
  return status == KERNDOCK_UNSUPPORTED ? ErrorKind::plugin : ErrorKind::device;
}

}  // namespace

Attachment::Attachment(const Table& table, const PrivateCopy* library, device::Stream& home)
    : home_(home) {
  if (home.device().info().kind == device::Kind::emu) {
    emu_session_ = std::make_unique<EmuSession>(home);
    if (library != nullptr) {
      const std::vector<platform::LoadedFile> files = library->with_dependencies();
      if (!files.empty()) emu_session_->take_over(std::span(files).subspan(1), false);
    }
  }
  if (table.attach == nullptr) return;
  CallFrame(*this, home).invoke(table.attach);
  home.synchronize();  // Later work may come on a borrowed stream.
}

Attachment::~Attachment() {
  try {
    home_.device().activate();
    home_.device().synchronize();  // An application may have launched the plugin on any stream.
  } catch (const Error&) {
    return;  // The device has faulted, so no more of the plugin's code may use it.
  }
  for (const auto& [op, state] : states_) {
    if (op->destroy == nullptr) continue;
    try {
      CallFrame frame(*this, home_);
      frame.op_data = op->data;
      frame.state = state;
      frame.invoke(op->destroy);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the other ops' state must still go
    }
  }
}

void* Attachment::state(const Op& op, device::Stream& stream) {
  if (op.create == nullptr) return nullptr;
  if (const auto found = states_.find(&op); found != states_.end()) return found->second;
  stream.on_default_stream([&](device::Stream& default_stream) {
    CallFrame frame(*this, default_stream);
    frame.op_data = op.data;
    frame.invoke(op.create);
    states_[&op] = frame.state;
  });
  return states_[&op];
}

device::Module& Attachment::module(kerndock_image image) {
  std::unique_ptr<device::Module>& module = modules_[image.data];
  if (!module)
    module = home_.device().load({static_cast<const std::byte*>(image.data), image.size});
  return *module;
}

void* Attachment::allocate(size_t bytes, device::Stream& stream) {
  // A plugin may use this as pinned or managed memory.
  device::Memory memory =
      stream.allocate(bytes, {"the plugin's own memory", 1, HostAccess::unknown});
  device::move_to(memory, home_);  // The memory may outlast a borrowed stream.
  void* address = memory.get();
  allocations_[address] = std::move(memory);
  return address;
}

void Attachment::release(void* address, device::Stream& stream) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end())
    throw device_error("it frees memory that it did not allocate, or frees it twice");
  device::move_to(found->second, stream);
  allocations_.erase(found);
}

CallFrame::CallFrame() : kerndock_call{sizeof(kerndock_call)} {
  message.front() = '\0';
  error = message.data();
  error_size = message.size();
}

CallFrame::CallFrame(Attachment& on, device::Stream& work_stream) : CallFrame() {
  attachment = &on;
  queue = &work_stream;
  const device::Info& info = work_stream.device().info();
  device_kind = info.kind == device::Kind::cuda ? KERNDOCK_DEVICE_CUDA : KERNDOCK_DEVICE_EMU;
  device_index = info.index;
  stream = work_stream.handle();
  host = &services;
}

void CallFrame::invoke(kerndock_function function) {
  if (attachment != nullptr && attachment->emu_session() != nullptr) {
    emu_call.emplace(*attachment->emu_session(), *queue);
  }
  kerndock_status status = KERNDOCK_OK;
  try {
    status = function(this);
  } catch (const std::exception& thrown) {
    service_failure =
        std::make_exception_ptr(device_error("it threw an exception: {}", thrown.what()));
  } catch (...) {
    service_failure =
        std::make_exception_ptr(device_error("it threw an exception that is no std::exception"));
  }
  if (emu_call) {
    const EmuSession::Trouble trouble = emu_call->finish();
    emu_call.reset();
    if (!service_failure) throw_trouble(trouble, status);
  }
  if (service_failure) std::rethrow_exception(service_failure);
  if (status == KERNDOCK_OK) return;
  message.back() = '\0';
  const ErrorKind kind = error_kind_of(status);
  if (message.front() != '\0') throw Error(kind, message.data());
  throw Error(kind, fmt::format("it failed with status {}, and gave no reason", status));
}

}  // namespace kerndock::loader
