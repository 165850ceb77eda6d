#include "pocl.hpp"

#include <array>

#include "core/error.hpp"

namespace kerndock::benchmark {
namespace {

void check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) throw device_error("OpenCL cannot {}: error {}", action, status);
}

template <class Query, class Handle>
std::string text_of(Query query, Handle handle, cl_uint what) {
  std::array<char, 512> text{};
  check(query(handle, what, text.size() - 1, text.data(), nullptr), "describe itself");
  return text.data();
}

cl_device_id find_device() {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  for (cl_platform_id platform : platforms) {
    if (!platform ||
        text_of(clGetPlatformInfo, platform, CL_PLATFORM_NAME) != "Portable Computing Language")
      continue;
    cl_device_id device = nullptr;
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, nullptr),
          "find PoCL's CPU device");
    return device;
  }
  throw device_error("PoCL is not installed; on Debian it is the package pocl-opencl-icd");
}

}  // namespace

Pocl::Pocl(const std::string& source) : device_(find_device()) {
  cl_int status = CL_SUCCESS;
  context_ = {clCreateContext(nullptr, 1, &device_, nullptr, nullptr, &status), clReleaseContext};
  check(status, "make a context");
  queue_ = {clCreateCommandQueue(context_.get(), device_, 0, &status), clReleaseCommandQueue};
  check(status, "make a queue");
  const char* text = source.c_str();
  program_ = {clCreateProgramWithSource(context_.get(), 1, &text, nullptr, &status),
              clReleaseProgram};
  check(status, "read the kernels");
  check(clBuildProgram(program_.get(), 1, &device_, "", nullptr, nullptr), "build the kernels");
}

std::string Pocl::description() const {
  return fmt::format("PoCL {} on {}", text_of(clGetDeviceInfo, device_, CL_DRIVER_VERSION),
                     text_of(clGetDeviceInfo, device_, CL_DEVICE_NAME));
}

size_t Pocl::threads() const {
  cl_uint count = 0;
  check(clGetDeviceInfo(device_, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof count, &count, nullptr),
        "count its threads");
  return count;
}

Pocl::Shared<cl_mem> Pocl::wrap(std::span<float> array) const {
  cl_int status = CL_SUCCESS;
  cl_mem buffer = clCreateBuffer(context_.get(), CL_MEM_USE_HOST_PTR, array.size_bytes(),
                                 array.data(), &status);
  check(status, "make a buffer");
  return {buffer, clReleaseMemObject};
}

std::function<void()> Pocl::prepare(const Workload& workload, const Arrays& arrays) const {
  cl_int status = CL_SUCCESS;
  const Shared<cl_kernel> kernel(clCreateKernel(program_.get(), workload.name.c_str(), &status),
                                 clReleaseKernel);
  check(status, "find a kernel");
  const std::array buffers{wrap(arrays.x), wrap(arrays.y), wrap(arrays.out)};
  for (cl_uint i = 0; i < buffers.size(); ++i) {
    cl_mem buffer = buffers[i].get();
    check(clSetKernelArg(kernel.get(), i, sizeof(cl_mem), static_cast<void*>(&buffer)),
          "set an argument");
  }
  check(clSetKernelArg(kernel.get(), 3, sizeof workload.n, &workload.n), "set an argument");
  const std::array<size_t, 2> local{workload.block.x, workload.block.y};
  const std::array<size_t, 2> global{workload.grid.x * local[0], workload.grid.y * local[1]};
  // The buffers live as long as the call. PoCL works in the host's own memory, so no copy is timed.
  return [queue = queue_, kernel, buffers, local, global] {
    check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 2, nullptr, global.data(), local.data(),
                                 0, nullptr, nullptr),
          "launch a kernel");
    check(clFinish(queue.get()), "finish a kernel");
  };
}

}  // namespace kerndock::benchmark
