#include "device/emu/emu_device.hpp"

#include <cuda.h>

#include <algorithm>
#include <cstdio>

#include "core/error.hpp"
#include "device/emu/emu_stream.hpp"
#include "platform/pages.hpp"
#include "ptx/fatbin.hpp"
#include "ptx/module.hpp"

namespace kerndock::device {
namespace {

constexpr int capability = 80;
/// Libraries size their grids by this count, and the order of a float sum follows from the grid.
/// Using the number of cores would therefore make results differ between machines.
constexpr int multiprocessors = 16;

/// The device attributes of emu. Any other is zero, which says that the feature is absent.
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

/// A module that the interpreter runs.
class EmuModule final : public Module {
 public:
  EmuModule(EmuDevice& device, std::span<const std::byte> image)
      : device_(device), module_(ptx::find_ptx(image), device.memory()) {}

  std::vector<KernelInfo> kernels() override {
    std::vector<KernelInfo> all;
    for (const std::string& name : module_.kernel_names()) all.push_back(module_.kernel(name));
    return all;
  }

  void launch(Stream& stream, const std::string& kernel, const Launch& launch,
              void* const* arguments) override {
    check_limits(launch);
    check_shared(device_, kernel, launch.shared);
    if (!stream.is_captured()) return run(kernel, launch, arguments);
    // A graph needs the arguments' bytes after the caller's have gone.
    std::vector<std::string> copies;
    for (const KernelParameter& parameter : module_.kernel(kernel).parameters)
      copies.emplace_back(static_cast<const char*>(arguments[copies.size()]), parameter.size);
    static_cast<EmuStream&>(stream).submit([this, kernel, launch, copies]() mutable {
      std::vector<void*> pointers;
      pointers.reserve(copies.size());
      for (std::string& copy : copies) pointers.push_back(copy.data());
      run(kernel, launch, pointers.data());
    });
  }

  std::span<std::byte> symbol(const std::string& name) override { return module_.symbol(name); }

  int attribute(const std::string& kernel, int attribute) override {
    const KernelInfo& info = module_.kernel(kernel);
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
  void run(const std::string& kernel, const Launch& launch, void* const* arguments) {
    module_.launch(
        kernel,
        {launch.grid, launch.block, launch.shared, arguments, device_.sanitizer().state(), print},
        device_.pool());
  }

  EmuDevice& device_;
  ptx::Module module_;
};

}  // namespace

Info emu_info() {
  return {.kind = Kind::emu,
          .name = fmt::format("PTX emulator on {} CPU cores", platform::core_count()),
          .capability = capability,
          .multiprocessors = multiprocessors,
          .memory = platform::physical_memory()};
}

EmuDevice::EmuDevice(Info info, platform::ThreadPool& pool)
    : Device(std::move(info)), pool_(pool), graph_recorder_(make_emu_graph_recorder()) {}

int EmuDevice::attribute(int attribute) {
  for (const auto& [key, value] : attributes) {
    if (static_cast<int>(key) == attribute) return value;
  }
  return 0;
}

std::unique_ptr<Module> EmuDevice::load(std::span<const std::byte> image) {
  return std::make_unique<EmuModule>(*this, image);
}

std::unique_ptr<Stream> EmuDevice::make_stream(bool /*blocking*/) {
  return std::make_unique<EmuStream>(*this, nullptr);
}

std::unique_ptr<Event> EmuDevice::make_event(bool /*timed*/) {
  return std::make_unique<EmuEvent>();
}

Resource EmuDevice::allocate_pinned(size_t bytes) {
  return {::operator new(bytes), [](void* owned) { ::operator delete(owned); }};
}

Location EmuDevice::locate(const void* address, size_t bytes) {
  return {memory_.contains(address, bytes) ? Location::Kind::device : Location::Kind::pageable};
}

void EmuDevice::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  produce(to);
  sanitizer_.mark_defined(to, bytes);
}

void EmuDevice::download(const void* from, size_t bytes, void* to) {
  std::copy_n(static_cast<const std::byte*>(from), bytes, static_cast<std::byte*>(to));
}

void EmuSanitizer::relabel(const void* address, const Label& label) {
  memory_.relabel(address, label.name, label.element_size);
}

void EmuSanitizer::set_enabled(bool enabled) {
  state_ = enabled ? std::make_unique<ptx::Sanitizer>() : nullptr;
  taken_.clear();
}

std::vector<Finding> EmuSanitizer::take_findings(Stream& /*stream*/) {
  if (!state_) return {};
  std::vector<Finding> findings = state_->findings();
  std::erase_if(findings, [&](const Finding& finding) {
    return !taken_.emplace(finding.kind, finding.file, finding.line).second;
  });
  return findings;
}

void EmuSanitizer::mark_defined(const void* address, size_t bytes) {
  if (state_) state_->mark_defined(address, bytes);
}

void EmuSanitizer::mark_undefined(const void* address, size_t bytes) {
  if (state_) state_->mark_undefined(address, bytes);
}

std::optional<size_t> EmuSanitizer::first_undefined(const void* address, size_t bytes) {
  return state_ ? state_->first_undefined(address, bytes) : std::nullopt;
}

}  // namespace kerndock::device
