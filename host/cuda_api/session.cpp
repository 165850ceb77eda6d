#include "cuda_api/session.hpp"

#include <algorithm>

#include "cuda_api/work/capture.hpp"
#include "device/emu/attributes.hpp"
#include "ptx/fatbin.hpp"

namespace kerndock::cuda_api {
namespace {

using ptx::newest_capability;

/// Returns the lowest architecture for which an image has PTX, or 0 if it has none.
int lowest_ptx_target(const std::string& image) {
  constexpr std::string_view prefix = "compute_";
  int lowest = 0;
  for (const std::string& target : ptx::targets_of(std::as_bytes(std::span(image)))) {
    if (!target.starts_with(prefix)) continue;
    const int number = std::stoi(target.substr(prefix.size()));
    if (lowest == 0 || number < lowest) lowest = number;
  }
  return lowest;
}

std::shared_ptr<Pool> pool_for(const Gpu& gpu) {
  auto pool = std::make_shared<Pool>();
  pool->device = gpu.number;
  pool->devices = gpu.bit();
  return pool;
}

}  // namespace

Session::Session(device::Stream& home, SessionObserver& told, Options options)
    : emu(static_cast<device::EmuDevice&>(home.device())),
      observer(told),
      may_reset(options.may_reset),
      checker(emu, [this] { observer.on_possible_findings(); }),
      allocations(home),
      capability_(options.capability) {
  for (int number = 0; number < options.gpus; ++number) {
    Gpu& gpu = gpus.emplace_back(Gpu{number});
    gpu.primary = &add_context(gpu);
    gpu.default_pool = pool_for(gpu);
    gpu.pool = gpu.default_pool;
    gpu.graph_pool = pool_for(gpu);
    handles.add(gpu.default_pool);
  }
}

Session::~Session() {
  std::unique_lock lock(mutex);
  progress.wait(lock, [&] { return stream_threads == 0; });
  for (const std::shared_ptr<Context>& context : contexts) clear(*context);
}

int Session::capability() {
  if (capability_ != 0) return capability_;
  capability_ = device::emu_capability;
  for (const std::weak_ptr<Library>& held : libraries) {
    const std::shared_ptr<Library> library = held.lock();
    if (!library || library->fatbin_wrapper == nullptr) continue;
    const int target = lowest_ptx_target(copy_image(library->fatbin_wrapper));
    if (target == 0 || target > newest_capability) continue;
    capability_ = target <= device::emu_capability ? device::emu_capability : newest_capability;
    if (capability_ == device::emu_capability) break;
  }
  return capability_;
}

int Session::attribute(const Gpu& gpu, int which) {
  if (which == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID) return gpu.number + 1;
  if (which == CU_DEVICE_ATTRIBUTE_MULTI_GPU_BOARD_GROUP_ID) return gpu.number;
  return device::emu_attribute(which, capability());
}

ThreadState& Session::calling_thread() {
  // The system reuses its own numbers. Nor can the state be thread_local itself, since a program's
  // static destructors run after those of its main thread's variables.
  thread_local const uint64_t number = unique_id();
  return threads_.try_emplace(number, ThreadState{number}).first->second;
}

Context& Session::add_context(Gpu& gpu) {
  const auto& context = contexts.emplace_back(std::make_shared<Context>(gpu, emu.memory()));
  handles.add(context);
  context->legacy_stream = std::make_shared<Stream>(*context, cudaStreamDefault);
  return *context;
}

void Session::clear(Context& context) {
  std::erase_if(captures, [&](const std::shared_ptr<Capture>& capture) {
    if (&capture->streams.front()->context != &context) return false;
    for (const auto& stream : std::exchange(capture->streams, {})) stream->capture = nullptr;
    return true;
  });
  handles.remove_owned_by(context);
  allocations.remove_owned_by(context);
  std::erase_if(libraries, [](const auto& library) { return library.expired(); });
  for (const std::weak_ptr<Library>& library : libraries) library.lock()->instances.erase(&context);
  context.per_thread_streams.clear();
  context.reachable_devices = context.gpu.bit();
  context.is_active = false;
  context.id = unique_id();
}

void Session::note_work_on_operands(std::string_view name) {
  if (!checker.is_enabled()) return;
  Footprint footprint;
  for (const OperandMemory& operand : emu.sanitizer().state()->operands()) {
    const auto allocation = emu.memory().find(operand.data, operand.bytes);
    if (!allocation || operand.bytes == 0) continue;
    const size_t first = operand.data - allocation->data;
    footprint.parts.push_back({allocation});
    footprint.parts.back().add(Footprint::write, {first, first + operand.bytes});
  }
  Stream& stream = *gpus.front().primary->legacy_stream;
  Timeline timeline{stream.id, "the call's stream", clock_before(stream)};
  timeline.clock.join(checker.host_clock());
  checker.add(timeline, name, std::move(footprint));
  advance_clock(stream, timeline.clock);
}

void Session::note_wait_for_default_stream() {
  const std::scoped_lock lock(mutex);
  checker.host_follows(clock_before(*gpus.front().primary->legacy_stream));
}

std::optional<std::string> Session::settle() {
  std::unique_lock lock(mutex);
  progress.wait(lock, [&] { return stream_threads == 0; });
  note_work_on_operands("the job's later work");
  drain_all(*this, lock);
  for (Gpu& gpu : gpus) {
    gpu.fault = cudaSuccess;
    gpu.has_returned_fault = false;
  }
  ThreadState& thread = calling_thread();
  const bool has_error = std::exchange(thread.last_error, cudaSuccess) != cudaSuccess;
  return has_error ? std::optional(thread.last_explanation) : std::nullopt;
}

}  // namespace kerndock::cuda_api
