#include "device/cuda/driver.hpp"

#include "core/error.hpp"
#include "platform/shared_library.hpp"

namespace kerndock::device {
namespace {

constexpr const char* library_name = platform::is_windows ? "nvcuda.dll" : "libcuda.so.1";
constexpr int oldest_version = 12040;

platform::SharedLibrary open_library() {
  try {
    return platform::SharedLibrary(library_name);
  } catch (const Error& error) {
    throw device_error("no NVIDIA driver is installed ({}: {}); to use a GPU, install one",
                       library_name, error.what());
  }
}

void explain(CUresult result) {
  switch (result) {
    case CUDA_SUCCESS:
      return;
    case CUDA_ERROR_STUB_LIBRARY:
      throw device_error(
          "{} is the toolkit's stub, not a driver; take the stubs folder out of LD_LIBRARY_PATH",
          library_name);
    case CUDA_ERROR_NO_DEVICE:
      throw device_error(
          "the NVIDIA driver finds no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES");
    case CUDA_ERROR_SYSTEM_DRIVER_MISMATCH:
      throw device_error("the NVIDIA driver's library and kernel module differ in version; reboot");
    default:
      throw device_error("the NVIDIA driver does not start (error {}); check nvidia-smi",
                         static_cast<int>(result));
  }
}

Driver start() {
  platform::SharedLibrary library = open_library();
  const auto get_version =
      reinterpret_cast<PFN_cuDriverGetVersion_v2020>(library.find("cuDriverGetVersion"));
  const auto initialise = reinterpret_cast<PFN_cuInit_v2000>(library.find("cuInit"));
  const auto get_address =
      reinterpret_cast<PFN_cuGetProcAddress_v12000>(library.find("cuGetProcAddress_v2"));
  library.keep_forever();
  if (get_version == nullptr || initialise == nullptr) {
    throw device_error("{} is not NVIDIA's driver; check LD_LIBRARY_PATH", library_name);
  }

  Driver api;
  explain(get_version(&api.version));
  if (api.version < oldest_version || get_address == nullptr) {
    throw device_error("the NVIDIA driver is too old: it runs CUDA {}; install one for {} or later",
                       version_text(api.version), version_text(oldest_version));
  }
  explain(initialise(0));

  const auto find = [&](const char* name, int since) {
    // For a function that is missing, the driver reports success and leaves the address null.
    void* address = nullptr;
    get_address(name, &address, since, CU_GET_PROC_ADDRESS_LEGACY_STREAM, nullptr);
    if (address == nullptr) throw device_error("the NVIDIA driver lacks {}; update it", name);
    return address;
  };
#define KERNDOCK_FIND(name, since) \
  api.name = reinterpret_cast<decltype(api.name)>(find(#name, since));
  KERNDOCK_DRIVER_FUNCTIONS(KERNDOCK_FIND)
#undef KERNDOCK_FIND
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver started = start();
  return started;
}

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

void check(CUresult result, std::string_view action) {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* words = nullptr;
  driver().cuGetErrorName(result, &name);
  driver().cuGetErrorString(result, &words);
  if (result == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    throw device_error("{}: something has reset the device; a plugin must not do that", action);
  }
  const bool bad_access =
      result == CUDA_ERROR_ILLEGAL_ADDRESS || result == CUDA_ERROR_MISALIGNED_ADDRESS;
  throw device_error("{}: {} ({}){}", action, words != nullptr ? words : "unknown error",
                     name != nullptr ? name : std::to_string(result),
                     bad_access ? "; to find the line, run with --device emu --sanitize" : "");
}

OwnedStream create_stream(bool blocking) {
  CUstream stream = nullptr;
  check(driver().cuStreamCreate(&stream, blocking ? CU_STREAM_DEFAULT : CU_STREAM_NON_BLOCKING),
        "cannot make a stream");
  return OwnedStream(stream);
}

OwnedEvent create_event(bool timed) {
  CUevent event = nullptr;
  check(driver().cuEventCreate(&event, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
        "cannot make an event");
  return OwnedEvent(event);
}

}  // namespace kerndock::device
