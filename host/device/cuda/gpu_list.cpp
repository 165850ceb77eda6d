#include <array>

#include "core/error.hpp"
#include "device/cuda/driver.hpp"
#include "device/info.hpp"

namespace kerndock::device {
namespace {

constexpr int oldest_capability = 75;

int float32_lanes(int capability) { return capability <= 80 ? 64 : 128; }

Info describe(int index) {
  const Driver& api = driver();
  CUdevice device = 0;
  check(api.cuDeviceGet(&device, index), "cannot query a GPU");
  const auto attribute = [&](CUdevice_attribute which) {
    int value = 0;
    check(api.cuDeviceGetAttribute(&value, which, device), "cannot query a GPU");
    return value;
  };
  std::array<char, 256> name{};
  check(api.cuDeviceGetName(name.data(), name.size() - 1, device), "cannot query a GPU");

  Info info{.kind = Kind::cuda, .index = index, .name = name.data(), .driver_version = api.version};
  check(api.cuDeviceTotalMem(&info.memory, device), "cannot query a GPU");
  info.capability = 10 * attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) +
                    attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  info.multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  // Clocks are in kHz. Memory moves data twice a cycle, and a multiply-add counts as two.
  info.bytes_per_second = 2e3 * attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE) *
                          attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH) / 8;
  info.flops = 2e3 * attribute(CU_DEVICE_ATTRIBUTE_CLOCK_RATE) * info.multiprocessors *
               float32_lanes(info.capability);

  if (info.capability < oldest_capability) {
    info.unusable = fmt::format("has compute capability {:.1f}, and Kerndock needs {:.1f}",
                                info.capability / 10.0, oldest_capability / 10.0);
  } else if (attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_MODE) == CU_COMPUTEMODE_PROHIBITED) {
    info.unusable = "is set to allow no computing; see the compute mode in nvidia-smi";
  } else if (attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) == 0) {
    info.unusable = "has no memory pools under this driver, and Kerndock needs them";
  }
  return info;
}

}  // namespace

Survey survey_gpus() {
  Survey survey;
  try {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "cannot count the GPUs");
    for (int index = 0; index < count; ++index) survey.gpus.push_back(describe(index));
    if (count == 0) survey.problem = "the NVIDIA driver finds no GPU; check CUDA_VISIBLE_DEVICES";
  } catch (const Error& error) {
    survey.problem = error.what();
  }
  return survey;
}

}  // namespace kerndock::device
