// Launching kernels.

#include <cstring>

#include "core/text.hpp"
#include "cuda_api/functions/kernel_on_gpu.hpp"
#include "cuda_api/functions/rows.hpp"
#include "cuda_api/work/capture.hpp"

namespace kerndock::cuda_api {
namespace {

constexpr size_t max_argument_bytes = 32764;

/// Returns the packed arguments in cuLaunchKernel's `extra`.
std::span<const std::byte> packed_in(void** extra) {
  const std::byte* start = nullptr;
  const size_t* bytes = nullptr;
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    require(*extra == CU_LAUNCH_PARAM_BUFFER_POINTER || *extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) start = static_cast<const std::byte*>(extra[1]);
    if (*extra == CU_LAUNCH_PARAM_BUFFER_SIZE) bytes = static_cast<const size_t*>(extra[1]);
  }
  return {start, start != nullptr && bytes != nullptr ? *bytes : 0};
}

std::shared_ptr<Arguments> copy_arguments(const KernelInfo& kernel, void** separate, void** extra) {
  require(separate == nullptr || extra == nullptr);
  const std::vector<size_t> offsets = parameter_offsets(kernel);
  const std::span<const std::byte> packed = packed_in(extra);
  if (separate == nullptr && packed.size() < offsets.back()) {
    fail(cudaErrorInvalidValue, fmt::format("it has {} bytes of parameters, and was given {}",
                                            offsets.back(), packed.size()));
  }
  auto arguments = std::make_shared<Arguments>();
  arguments->bytes.resize(offsets.back());
  arguments->pointers.reserve(kernel.parameters.size());
  for (size_t index = 0; index < kernel.parameters.size(); ++index) {
    const void* source = separate != nullptr ? separate[index] : &packed[offsets[index]];
    require(source != nullptr);
    arguments->pointers.push_back(&arguments->bytes[offsets[index]]);
    std::memcpy(arguments->pointers.back(), source, kernel.parameters[index].size);
  }
  return arguments;
}

void check_launch(ApiCall& call, const KernelOnGpu& kernel, const KernelLaunch& launch) {
  const void* any_arguments = nullptr;
  try {
    launch.module->check(kernel.info().name, {.grid = launch.grid,
                                              .block = launch.block,
                                              .dynamic_shared = launch.shared,
                                              .arguments = const_cast<void**>(&any_arguments),
                                              .capability = call.session().capability(),
                                              .cluster = launch.cluster});
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::plugin) lacks(error.what(), cudaErrorInvalidPtx);
    // The runtime of CUDA 12 checks the extents itself. That of CUDA 13 leaves it to the driver.
    const bool has_bad_extents = !is_within(launch.grid, ptx::max_grid) ||
                                 !is_within(launch.block, ptx::max_block) ||
                                 launch.block.count() > ptx::max_block_threads;
    const bool is_checked_by_runtime =
        !call.function().is_driver && call.function().runtime_version < 13000;
    fail(has_bad_extents && is_checked_by_runtime ? cudaErrorInvalidConfiguration
                                                  : cudaErrorInvalidValue,
         error.what());
  }
  if (launch.shared > kernel.max_dynamic_shared()) {
    fail(cudaErrorInvalidValue,
         fmt::format(
             "cannot launch with {} bytes of dynamic shared memory: the kernel allows {}, until "
             "cudaFuncSetAttribute raises its cudaFuncAttributeMaxDynamicSharedMemorySize",
             launch.shared, kernel.max_dynamic_shared()));
  }
  if (!launch.cooperative) return;
  const uint64_t most = uint64_t{device::emu_multiprocessors} *
                        kernel.resident_blocks(launch.block.count(), launch.shared);
  if (launch.grid.count() > most) {
    fail(cudaErrorCooperativeLaunchTooLarge,
         fmt::format("cannot launch {} blocks cooperatively: emu holds {} of them at once",
                     launch.grid.count(), most));
  }
}

/// Tells the observer of a launch that a GPU would have refused too.
void report_refusal(ApiCall& call, std::string_view kernel, const Failure& failure,
                    bool is_silent) {
  SessionObserver& observer = call.session().observer;
  observer.on_refused_launch(
      fmt::format("{}: {}", demangle(std::string(kernel)),
                  failure.explanation.empty() ? error_description(failure.code) : failure.what()));
  if (is_silent && !std::exchange(call.thread().has_silent_refusal, true))
    observer.on_silent_refusal();
}

Stream& stream_for_launch(ApiCall& call, cudaStream_t handle) {
  try {
    Stream& stream = call.stream(handle);
    flush_printed(stream.context);
    if (&stream.context != &call.context() && !call.function().is_driver) {
      fail(cudaErrorInvalidResourceHandle, "its stream belongs to another GPU or context");
    }
    return stream;
  } catch (const Failure& failure) {
    const bool is_silent = std::exchange(call.thread().is_launching_silently, false);
    // Other failures, such as an earlier kernel's fault, say nothing about this launch.
    if (failure.code == cudaErrorInvalidResourceHandle)
      report_refusal(call, "a kernel", failure, is_silent);
    throw;
  }
}

void launch_in_stream(ApiCall& call, const cudaKernelNodeParams& parameters, cudaStream_t handle,
                      const LaunchOptions& options) {
  Stream& stream = stream_for_launch(call, handle);
  enqueue(call, stream, make_launch(call, stream.context, parameters, options, &stream));
}

/// A size past 32 bits must not wrap round into one that is allowed.
unsigned saturated(size_t shared) {
  return static_cast<unsigned>(std::min<size_t>(shared, UINT32_MAX));
}

template <bool Cooperative>
void launch_kernel(ApiCall& call, void* function, dim3 grid, dim3 block, void** arguments,
                   size_t shared, cudaStream_t stream) {
  launch_in_stream(call, {function, grid, block, saturated(shared), arguments}, stream,
                   {Cooperative});
}

void launch_for_driver(ApiCall& call, void* function, unsigned grid_x, unsigned grid_y,
                       unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                       unsigned shared, cudaStream_t stream, void** arguments, void** extra) {
  launch_in_stream(
      call,
      {function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared, arguments, extra},
      stream, {});
}

void launch_cooperative_for_driver(ApiCall& call, void* function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared, cudaStream_t stream,
                                   void** arguments) {
  launch_kernel<true>(call, function, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z},
                      arguments, shared, stream);
}

void launch_configured_kernel(ApiCall& call, const cudaLaunchConfig_t* configuration,
                              void* function, void** arguments) {
  const cudaLaunchConfig_t& c = given(configuration);
  launch_in_stream(call,
                   {function, c.gridDim, c.blockDim, saturated(c.dynamicSmemBytes), arguments},
                   c.stream, options_in({c.attrs, c.numAttrs}));
}

void launch_configured_for_driver(ApiCall& call, const CUlaunchConfig* configuration,
                                  void* function, void** arguments, void** extra) {
  const CUlaunchConfig& c = given(configuration);
  launch_in_stream(call,
                   {function,
                    {c.gridDimX, c.gridDimY, c.gridDimZ},
                    {c.blockDimX, c.blockDimY, c.blockDimZ},
                    c.sharedMemBytes,
                    arguments,
                    extra},
                   c.hStream,
                   options_in({reinterpret_cast<const cudaLaunchAttribute*>(c.attrs), c.numAttrs}));
}

// The driver's oldest way to launch, in which the block and each argument are set beforehand.

void prepare_block(ApiCall& call, const void* function, unsigned x, unsigned y, unsigned z) {
  kernel_of(call, function)->prepared.block = {x, y, z};
}

void prepare_shared(ApiCall& call, const void* function, unsigned bytes) {
  kernel_of(call, function)->prepared.shared = bytes;
}

void prepare_argument_size(ApiCall& call, const void* function, unsigned bytes) {
  require(bytes <= max_argument_bytes);
  kernel_of(call, function)->prepared.arguments.resize(bytes);
}

void prepare_argument(ApiCall& call, const void* function, unsigned offset, const void* value,
                      unsigned bytes) {
  require(value != nullptr && size_t{offset} + bytes <= max_argument_bytes);
  std::vector<std::byte>& arguments = kernel_of(call, function)->prepared.arguments;
  arguments.resize(std::max<size_t>(arguments.size(), offset + bytes));
  std::copy_n(static_cast<const std::byte*>(value), bytes, arguments.begin() + offset);
}

template <class Value>
void prepare_value(ApiCall& call, const void* function, unsigned offset, Value value) {
  prepare_argument(call, function, offset, &value, sizeof value);
}

void launch_prepared_in_stream(ApiCall& call, void* function, unsigned x, unsigned y,
                               cudaStream_t stream) {
  Kernel::PreparedLaunch prepared = kernel_of(call, function)->prepared;
  size_t bytes = prepared.arguments.size();
  void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, prepared.arguments.data(),
                   CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes, CU_LAUNCH_PARAM_END};
  launch_for_driver(call, function, x, y, 1, prepared.block.x, prepared.block.y, prepared.block.z,
                    prepared.shared, stream, nullptr, extra);
}

void launch_prepared_grid(ApiCall& call, void* function, unsigned x, unsigned y) {
  launch_prepared_in_stream(call, function, x, y, nullptr);
}

void launch_prepared_block(ApiCall& call, void* function) {
  launch_prepared_grid(call, function, 1, 1);
}

}  // namespace

/// The attributes that are not looked at here only let work start sooner, or steer caches.
LaunchOptions options_in(std::span<const cudaLaunchAttribute> attributes) {
  LaunchOptions options;
  for (const auto& attribute : attributes) {
    const auto& cluster = attribute.val.clusterDim;
    if (attribute.id == cudaLaunchAttributeCooperative)
      options.cooperative = attribute.val.cooperative != 0;
    if (attribute.id == cudaLaunchAttributeClusterDimension &&
        (cluster.x | cluster.y | cluster.z) != 0) {
      options.cluster = {cluster.x, cluster.y, cluster.z};
    }
    if (attribute.id == cudaLaunchAttributeProgrammaticEvent ||
        attribute.id == cudaLaunchAttributeLaunchCompletionEvent ||
        attribute.id == cudaLaunchAttributeDeviceUpdatableKernelNode) {
      lacks(fmt::format("emu does not offer the launch attribute {}",
                        static_cast<int>(attribute.id)));
    }
  }
  return options;
}

KernelLaunch make_launch(ApiCall& call, Context& context, const cudaKernelNodeParams& parameters,
                         const LaunchOptions& options, const Stream* stream) {
  const auto [function, grid, block, shared, separate, extra] = parameters;
  KernelLaunch launch{function, {grid.x, grid.y, grid.z}, {block.x, block.y, block.z},
                      shared,   options.cooperative,      &context};
  std::string_view name = "a kernel";
  const bool is_silent = std::exchange(call.thread().is_launching_silently, false);
  try {
    const KernelOnGpu kernel(call, function, context.gpu);
    name = kernel.info().name;
    if (stream != nullptr) refuse_ruined_capture(call.session(), *stream);
    require(kernel.library().owner == nullptr || kernel.library().owner == &context,
            cudaErrorInvalidResourceHandle);
    launch.module = kernel.library().instance(call.session(), context);
    launch.kernel = &launch.module->kernel(name);
    launch.cluster = kernel.cluster_of(launch.grid, options.cluster);
    check_launch(call, kernel, launch);
    launch.arguments = copy_arguments(*launch.kernel, separate, extra);
  } catch (const Failure& failure) {
    if (stream != nullptr && stream->capture) stream->capture->is_invalid = true;
    if (!failure.is_lack) report_refusal(call, name, failure, is_silent);
    throw;
  }
  launch.may_poll = launch.module->may_poll(name);
  return launch;
}

Rows launch_rows() {
  return {
      row<launch_kernel<false>>("cudaLaunchKernel __cudaLaunchKernel"),
      row<launch_kernel<true>>("cudaLaunchCooperativeKernel"),
      row<launch_configured_kernel>("cudaLaunchKernelExC"),
      row<launch_for_driver>("cuLaunchKernel"),
      row<launch_cooperative_for_driver>("cuLaunchCooperativeKernel"),
      row<launch_configured_for_driver>("cuLaunchKernelEx"),
      row<prepare_block>("cuFuncSetBlockShape"),
      row<prepare_shared>("cuFuncSetSharedSize"),
      row<prepare_argument_size>("cuParamSetSize"),
      row<prepare_argument>("cuParamSetv"),
      row<prepare_value<unsigned>>("cuParamSeti"),
      row<prepare_value<float>>("cuParamSetf"),
      row<launch_prepared_in_stream>("cuLaunchGridAsync"),
      row<launch_prepared_grid>("cuLaunchGrid"),
      row<launch_prepared_block>("cuLaunch"),
  };
}

}  // namespace kerndock::cuda_api
