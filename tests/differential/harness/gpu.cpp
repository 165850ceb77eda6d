#include "harness/gpu.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include "core/error.hpp"
#include "harness/compare.hpp"

// The argument is expanded before it is quoted, so cuMemAlloc finds cuMemAlloc_v2.
#define QUOTED(name) #name
#define CALL(function, ...) driver_->call<decltype(function)>(QUOTED(function), __VA_ARGS__)

namespace kerndock::differential {
namespace {

constexpr size_t table_bytes = size_t{1} << 20;

}  // namespace

struct Gpu::Driver {
  void* library = dlopen("libcuda.so.1", RTLD_NOW);
  CUdevice device = 0;
  int major = 0;
  CUdeviceptr memory = 0;

  template <class Function>
  Function* find(const char* name) const {
    void* symbol = dlsym(library, name);
    if (symbol == nullptr) throw device_error("the driver lacks {}", name);
    return reinterpret_cast<Function*>(symbol);
  }

  template <class Function, class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    const CUresult status = find<Function>(name)(arguments...);
    if (status == CUDA_SUCCESS) return;
    const char* error = nullptr;
    find<decltype(cuGetErrorName)>("cuGetErrorName")(status, &error);
    throw device_error("{}: {}", name, error != nullptr ? error : "unknown error");
  }
};

Gpu::Gpu() : driver_(std::make_unique<Driver>()) {
  if (driver_->library == nullptr) throw device_error("no NVIDIA driver: {}", dlerror());
  CALL(cuInit, 0U);
  CALL(cuDeviceGet, &driver_->device, 0);
  CALL(cuDeviceGetAttribute, &driver_->major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
       driver_->device);
  if (driver_->major < 8) throw device_error("{} is older than sm_80", description());
  CUcontext context = nullptr;
  CALL(cuDevicePrimaryCtxRetain, &context, driver_->device);
  CALL(cuCtxSetCurrent, context);
  CALL(cuMemAlloc, &driver_->memory, 2 * table_bytes + scratch_bytes);
}

Gpu::~Gpu() {
  using Release = decltype(cuDevicePrimaryCtxRelease);
  if (void* release = dlsym(driver_->library, "cuDevicePrimaryCtxRelease_v2")) {
    reinterpret_cast<Release*>(release)(driver_->device);
  }
}

std::string Gpu::description() const {
  char name[128] = {};
  int minor = 0;
  int version = 0;
  CALL(cuDeviceGetName, name, int{sizeof name}, driver_->device);
  CALL(cuDeviceGetAttribute, &minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, driver_->device);
  CALL(cuDriverGetVersion, &version);
  return fmt::format("{}, sm_{}{}, CUDA driver API {}.{}", name, driver_->major, minor,
                     version / 1000, version % 1000 / 10);
}

bool Gpu::can_run(const Case& test) const {
  return test.target.capability < 90 || driver_->major == 9;
}

Table Gpu::run(const Case& test) {
  Table results(test.result_cells());
  const size_t input_bytes = test.input.size() * sizeof(uint64_t);
  const size_t result_bytes = results.size() * sizeof(uint64_t);
  if (input_bytes > table_bytes || result_bytes > table_bytes) {
    throw input_error("a table has more than {} bytes", table_bytes);
  }

  CUmodule module = nullptr;
  CUfunction kernel = nullptr;
  if (test.optimise) {
    // Naming the default level instead would make the driver refuse PTX compiled with -G.
    CALL(cuModuleLoadData, &module, test.ptx.c_str());
  } else {
    CUjit_option option = CU_JIT_OPTIMIZATION_LEVEL;
    void* level_zero = nullptr;
    CALL(cuModuleLoadDataEx, &module, test.ptx.c_str(), 1U, &option, &level_zero);
  }
  CALL(cuModuleGetFunction, &kernel, module, test.kernel.c_str());
  CALL(cuFuncSetAttribute, kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
       static_cast<int>(test.dynamic_shared));

  CUdeviceptr input = driver_->memory;
  CUdeviceptr output = input + table_bytes;
  CUdeviceptr scratch = output + table_bytes;
  if (input_bytes != 0) CALL(cuMemcpyHtoD, input, test.input.data(), input_bytes);
  CALL(cuMemsetD8, output, uint8_t{0}, table_bytes + scratch_bytes);
  std::vector<uint64_t> by_value = test.by_value;
  void* arguments[] = {&input, &output, &scratch, by_value.data()};
  CALL(cuLaunchKernel, kernel, test.grid.x, test.grid.y, test.grid.z, test.block.x, test.block.y,
       test.block.z, test.dynamic_shared, nullptr, arguments, nullptr);
  CALL(cuMemcpyDtoH, results.data(), output, result_bytes);
  CALL(cuModuleUnload, module);
  return defined_part(test, std::move(results));
}

}  // namespace kerndock::differential
