#include "loader/emu_session.hpp"

#include <algorithm>

#include "cuda_api/divert.hpp"

namespace kerndock::loader {
namespace {

/// Returns the constructors in which nvcc's code registers a file's kernels, or nullopt if they
/// cannot be run a second time: the file is stripped, or was linked with -rdc.
std::optional<std::vector<void (*)()>> registering_constructors(
    const platform::FunctionTable& functions) {
  std::vector<void (*)()> constructors;
  for (size_t index = 0; index < functions.size(); ++index) {
    const auto [name, address] = functions[index];
    if (name.starts_with("__cudaRegisterLinkedBinary")) return std::nullopt;
    const bool registers =
        name.find("__sti____cudaRegisterAll") != name.npos && !name.ends_with(".cold");
    if (registers) constructors.push_back(reinterpret_cast<void (*)()>(address));
  }
  if (constructors.empty()) return std::nullopt;
  return constructors;
}

/// Sends the calls of the CUDA runtime in a shared library to emu. That change holds for the whole
/// process and cannot be undone, so it is refused if a GPU is visible.
void divert_shared(const platform::LoadedFile& file, const platform::FunctionTable& functions) {
  if (!device::survey_gpus().gpus.empty()) {
    throw plugin_error(
        "it needs {}, whose CUDA calls would pass emu by and reach a GPU; link that code in "
        "statically, or hide the GPUs with CUDA_VISIBLE_DEVICES=",
        file.path);
  }
  static std::mutex mutex;
  // The set is never destroyed, since a plugin may be loaded while the process exits.
  static auto* const diverted = new std::set<const void*>;
  const std::scoped_lock lock(mutex);
  if (!diverted->insert(file.dynamic_section).second) return;
  cuda_api::divert_runtime(functions, cuda_api::select_in_scope);
}

}  // namespace

EmuSession::EmuSession(device::Stream& home)
    : home_(home),
      session_(home, *this,
               {.capability = home.device().info().adapts ? 0 : home.device().info().capability}) {}

EmuSession::Call::Call(EmuSession& session, device::Stream& stream)
    : owner_(session), scope_(session.session_) {
  const std::scoped_lock lock(owner_.session_.mutex);
  owner_.session_.recording_stream =
      stream.is_captured() ? &static_cast<device::EmuStream&>(stream) : nullptr;
  owner_.session_.note_work_on_operands("the job's earlier work");
  if (!platform::catches_bad_accesses()) return;
  listener_.emplace([this](std::byte* address) { return on_bad_access(address); });
}

bool EmuSession::Call::on_bad_access(const std::byte* address) {
  std::optional<Finding> finding = session().emu.explain_host_access(address);
  if (!finding || !session().emu.memory().open_to_host(address)) return false;
  if (!host_access_) host_access_ = std::move(finding);
  return true;
}

EmuSession::Trouble EmuSession::Call::finish() {
  const std::optional<std::string> last_error = session().settle();
  listener_.reset();
  const std::scoped_lock lock(session().mutex);
  session().recording_stream = nullptr;
  if (host_access_) {
    session().emu.memory().close_to_host();
    if (ptx::Sanitizer* sanitizer = session().emu.sanitizer().state()) {
      sanitizer->report(*host_access_);
    } else {
      owner_.trouble_.failure = device_error("{}", host_access_->message);
    }
  }
  if (last_error) owner_.trouble_.last_error = device_error("{}", *last_error);
  return std::exchange(owner_.trouble_, {});
}

void EmuSession::take_over(std::span<const platform::LoadedFile> files, bool uses_shared_runtime) {
  std::vector<void (*)()> constructors;
  std::vector<platform::LoadedFile> with_cuda;
  for (const platform::LoadedFile& file : files) {
    if (cuda_api::is_vendor_library(std::filesystem::path(file.path).filename().string())) continue;
    const platform::FunctionTable functions(file);
    if (functions.has_section(".nv_fatbin") || functions.has_section("__nv_relfatbin")) {
      const auto own = registering_constructors(functions);
      if (!own) {
        throw plugin_error(
            "it needs {}, whose kernels emu cannot take over, as it is stripped or linked with "
            "-rdc; link that code in statically",
            file.path);
      }
      constructors.insert(constructors.end(), own->begin(), own->end());
    } else if (functions.find("__cudaRegisterFatBinary") == nullptr) {
      continue;
    }
    with_cuda.push_back(file);
  }
  if (constructors.empty() && !uses_shared_runtime) return;
  for (const platform::LoadedFile& file : with_cuda)
    divert_shared(file, platform::FunctionTable(file));
  Call call(*this, home_);
  for (const auto constructor : constructors) constructor();
  call.finish();
}

void EmuSession::on_lack(const std::string& message) {
  if (!trouble_.failure) trouble_.failure = plugin_error("{}", message);
}

void EmuSession::on_fault(const Error& error) {
  if (!trouble_.failure) trouble_.failure = error;
}

void EmuSession::on_refused_launch(const std::string& message) {
  if (!trouble_.refused_launch) trouble_.refused_launch = input_error("{}", message);
}

}  // namespace kerndock::loader
