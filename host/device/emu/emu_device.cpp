#include "device/emu/emu_device.hpp"

#include <cuda.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "core/error.hpp"
#include "core/source.hpp"
#include "platform/pages.hpp"
#include "ptx/fatbin.hpp"

namespace kerndock::device {
namespace {

constexpr int capability = 80;
/// Libraries size their grids by this, and the order of a float sum follows; so it is not the
/// number of cores, which would make results differ between machines.
constexpr int multiprocessors = 16;

/// Any other attribute is zero, which says that the feature is absent.
constexpr std::pair<CUdevice_attribute, int> attributes[] = {
    {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, capability / 10},
    {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, multiprocessors},
    {CU_DEVICE_ATTRIBUTE_WARP_SIZE, ptx::warp_size},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, ptx::max_block_threads},
    {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 2048},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR, 32},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, ptx::max_block.x},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, ptx::max_block.y},
    {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, ptx::max_block.z},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, ptx::max_grid.x},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, ptx::max_grid.y},
    {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, ptx::max_grid.z},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 48 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, ptx::max_shared_bytes},
    {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, ptx::max_shared_bytes + 1024},
    {CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR, 64 << 10},
    {CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING, 1},
    {CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY, 1},
};

void print(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stdout);
}

class EmuEvent final : public Event {
 public:
  void record() override { moment_ = std::chrono::steady_clock::now(); }
  void wait() override {}
  void hold_stream() override {}
  double milliseconds_since(Event& earlier) override {
    const auto elapsed = moment_ - static_cast<EmuEvent&>(earlier).moment_;
    return std::chrono::duration<double, std::milli>(elapsed).count();
  }

 private:
  std::chrono::steady_clock::time_point moment_;
};

}  // namespace

Info emu_info() {
  return {.kind = Kind::emu,
          .name = fmt::format("PTX emulator on {} CPU cores", platform::core_count()),
          .capability = capability,
          .multiprocessors = multiprocessors,
          .memory = platform::physical_memory()};
}

class EmuDevice::Code final : public Module {
 public:
  Code(EmuDevice& device, std::span<const std::byte> image)
      : device_(device), module_(ptx::find_ptx(image), device.memory_) {}

  std::vector<ptx::KernelInfo> kernels() override {
    std::vector<ptx::KernelInfo> all;
    for (const std::string& name : module_.kernel_names()) all.push_back(module_.kernel(name));
    return all;
  }

  void launch(const std::string& kernel, const Launch& launch, void* const* arguments) override {
    check_limits(launch);
    check_shared(device_, kernel, launch.shared);
    module_.launch(
        kernel,
        {launch.grid, launch.block, launch.shared, arguments, device_.sanitizer_.get(), print},
        device_.pool_);
  }

  std::span<std::byte> symbol(const std::string& name) override { return module_.symbol(name); }

  int attribute(const std::string& kernel, int attribute) override {
    const ptx::KernelInfo& info = module_.kernel(kernel);
    switch (attribute) {
      case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
        return static_cast<int>(info.max_threads);
      case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
        return static_cast<int>(info.static_shared);
      case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
        return static_cast<int>(ptx::max_shared_bytes - info.static_shared);
      case CU_FUNC_ATTRIBUTE_NUM_REGS:
        return 32;  // few enough never to limit occupancy
      case CU_FUNC_ATTRIBUTE_PTX_VERSION:
      case CU_FUNC_ATTRIBUTE_BINARY_VERSION:
        return info.target;
      default:
        return 0;
    }
  }

 private:
  EmuDevice& device_;
  ptx::Module module_;
};

int EmuDevice::attribute(int attribute) {
  for (const auto& [key, value] : attributes) {
    if (static_cast<int>(key) == attribute) return value;
  }
  return 0;
}

std::unique_ptr<Module> EmuDevice::load(std::span<const std::byte> image) {
  return std::make_unique<Code>(*this, image);
}

std::byte* EmuDevice::acquire(size_t bytes, const Label& label) {
  return memory_.allocate(bytes, label.name, label.element_size);
}

void EmuDevice::release(std::byte* address, size_t bytes) noexcept {
  mark_defined(address, bytes);  // the sanitizer keeps only what is undefined
  memory_.release(address);
}

void EmuDevice::relabel(const void* address, const Label& label) {
  memory_.relabel(address, label.name, label.element_size);
}

void EmuDevice::check_range(std::string_view action, const void* address, size_t bytes) {
  if (memory_.contains(address, bytes)) return;
  throw device_error("{} of {} bytes at {} is out of bounds", action, bytes,
                     memory_.describe(address));
}

void EmuDevice::copy(void* to, const void* from, size_t bytes) {
  if (bytes == 0 || to == from) return;
  if (holds(to)) check_range("a copy", to, bytes);
  if (holds(from)) check_range("a copy", from, bytes);
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  const bool overlap = std::less()(source, target + bytes) && std::less()(target, source + bytes);
  pool_.for_ranges(bytes, overlap ? bytes : piece_bytes, [&](size_t first, size_t count) {
    std::memmove(target + first, source + first, count);
  });
  if (sanitizer_ && holds(to)) sanitizer_->copy_state(to, from, bytes);
}

void EmuDevice::fill(void* to, std::span<const std::byte> element, size_t count) {
  if (count == 0) return;
  const size_t bytes = count * element.size();
  check_range("a fill", to, bytes);
  pool_.for_ranges(bytes, piece_bytes, [&](size_t first, size_t size) {
    std::byte* piece = static_cast<std::byte*>(to) + first;
    std::ranges::copy(element, piece);
    for (size_t done = element.size(); done < size; done *= 2) {
      std::memcpy(piece + done, piece, std::min(done, size - done));
    }
  });
  mark_defined(to, bytes);
}

void EmuDevice::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  produce(to);
  mark_defined(to, bytes);
}

void EmuDevice::download(const void* from, size_t bytes, void* to) {
  std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
}

std::unique_ptr<Event> EmuDevice::make_event(bool /*timed*/) {
  return std::make_unique<EmuEvent>();
}

Resource EmuDevice::pin(size_t bytes) {
  return {::operator new(bytes), [](void* owned) { ::operator delete(owned); }};
}

void EmuDevice::set_sanitizing(bool on) {
  sanitizer_ = on ? std::make_unique<ptx::Sanitizer>() : nullptr;
  taken_.clear();
}

std::vector<Finding> EmuDevice::take_findings() {
  if (!sanitizer_) return {};
  std::vector<Finding> findings = sanitizer_->findings();
  std::erase_if(findings, [&](const Finding& finding) {
    return !taken_.emplace(finding.kind, finding.file, finding.line).second;
  });
  return findings;
}

void EmuDevice::mark_defined(const void* address, size_t bytes) {
  if (sanitizer_) sanitizer_->mark_defined(address, bytes);
}

void EmuDevice::mark_undefined(const void* address, size_t bytes) {
  if (sanitizer_) sanitizer_->mark_undefined(address, bytes);
}

std::optional<size_t> EmuDevice::first_undefined(const void* address, size_t bytes) {
  return sanitizer_ ? sanitizer_->first_undefined(address, bytes) : std::nullopt;
}

}  // namespace kerndock::device
