#include "device/emu/emu_device.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "core/error.hpp"
#include "device/emu/attributes.hpp"
#include "device/emu/emu_stream.hpp"
#include "platform/page_guard.hpp"
#include "platform/pages.hpp"
#include "ptx/fatbin.hpp"
#include "ptx/module.hpp"
#include "ptx/tensor_map.hpp"

namespace kerndock::device {
namespace {

void print(std::string_view text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stdout);
}

/// Returns the compute capability that emu presents to one module, which its newest PTX decides.
int capability_for(const Info& emu, const std::vector<std::string>& units) {
  int needed = 0;
  for (const std::string& unit : units) needed = std::max(needed, ptx::target_of(unit));
  if (needed <= emu.capability) return emu.capability;
  if (emu.adapts || needed > ptx::newest_capability) return ptx::newest_capability;
  throw plugin_error("its PTX is for compute_{}, and emu presents sm_{}; give --arch sm_90", needed,
                     emu.capability);
}

/// A module that the interpreter runs.
class EmuModule final : public Module {
 public:
  EmuModule(EmuDevice& device, const std::vector<std::string>& units)
      : device_(device),
        capability_(capability_for(device.info(), units)),
        module_(units, device.memory()) {}

  std::vector<KernelInfo> kernels() override {
    std::vector<KernelInfo> all;
    for (const std::string& name : module_.kernel_names()) all.push_back(module_.kernel(name));
    return all;
  }

  void launch(Stream& stream, const std::string& kernel, const Launch& launch,
              void* const* arguments) override {
    check_limits(launch);
    check_shared(device_, kernel, launch.shared);
    if (launch.cooperative) check_all_resident(kernel, launch);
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
    return emu_kernel_attribute(module_.kernel(kernel), attribute, capability_);
  }

 private:
  size_t most_shared(Device& /*device*/) const override {
    return ptx::max_shared_bytes(capability_);
  }

  void check_all_resident(const std::string& kernel, const Launch& launch) {
    const uint64_t most = uint64_t{emu_multiprocessors} *
                          emu_resident_blocks(module_.kernel(kernel), launch.block.count(),
                                              launch.shared, capability_);
    if (launch.grid.count() <= most) return;
    throw input_error(
        "emu cannot hold {} blocks of this kernel at once, as a cooperative launch needs; it holds "
        "{}",
        launch.grid.count(), most);
  }

  void run(const std::string& kernel, const Launch& launch, void* const* arguments) {
    module_.launch(kernel,
                   {.grid = launch.grid,
                    .block = launch.block,
                    .dynamic_shared = launch.shared,
                    .arguments = arguments,
                    .sanitizer = device_.sanitizer().state(),
                    .instruments = device_.instruments(),
                    .print = print,
                    .cooperative = launch.cooperative,
                    .capability = launch.cluster && device_.info().adapts ? ptx::newest_capability
                                                                          : capability_,
                    .cluster = launch.cluster},
                   device_.pool());
  }

  EmuDevice& device_;
  int capability_;
  ptx::Module module_;
};

}  // namespace

Info emu_info(std::optional<int> capability) {
  return {.kind = Kind::emu,
          .name = fmt::format("PTX emulator on {} CPU cores", platform::core_count()),
          .capability = capability.value_or(emu_capability),
          .multiprocessors = emu_multiprocessors,
          .memory = platform::physical_memory(),
          .adapts = !capability};
}

EmuDevice::EmuDevice(Info info, platform::ThreadPool& pool)
    : Device(std::move(info)),
      pool_(pool),
      memory_(platform::catches_bad_accesses()),
      graph_recorder_(make_emu_graph_recorder()) {}

std::optional<Finding> EmuDevice::explain_host_access(const void* address) const {
  const ptx::Memory::Neighbour neighbour = memory_.neighbour_of(address);
  if (neighbour == ptx::Memory::Neighbour::none) return std::nullopt;
  const std::string access = "host code touches " + memory_.describe(address);
  if (neighbour == ptx::Memory::Neighbour::freed) return {{FindingKind::freed, {}, 0, access}};
  const auto allocation = memory_.find(address, 1);
  if (allocation && allocation->host == allocation->data) return std::nullopt;
  return {
      {FindingKind::wrong_space,
       {},
       0,
       access + "; that is device memory, so on a GPU this crashes. Copy it to the host first"}};
}

int EmuDevice::attribute(int attribute) { return emu_attribute(attribute, info().capability); }

std::unique_ptr<Module> EmuDevice::load(std::span<const std::byte> image) {
  return std::make_unique<EmuModule>(*this, ptx::find_ptx(image, info().capability));
}

void EmuDevice::encode_tensor_map(const ptx::TensorMap& map, std::byte* to) {
  std::memcpy(to, &map, sizeof map);
}

std::unique_ptr<Stream> EmuDevice::make_stream(bool /*blocking*/) {
  return std::make_unique<EmuStream>(*this, nullptr);
}

std::unique_ptr<Event> EmuDevice::make_event(bool /*timed*/) {
  return std::make_unique<EmuEvent>();
}

PinnedMemory EmuDevice::allocate_pinned(size_t bytes) {
  return {::operator new(bytes), [](void* owned) { ::operator delete(owned); }};
}

Location EmuDevice::locate(const void* address, size_t bytes) {
  return {memory_.contains(address, bytes) ? Location::Kind::device : Location::Kind::pageable};
}

void EmuDevice::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  produce(memory_.on_host(to));
  sanitizer_.mark_defined(to, bytes);
}

void EmuDevice::download(const void* from, size_t bytes, void* to) {
  std::copy_n(memory_.on_host(from), bytes, static_cast<std::byte*>(to));
}

void EmuSanitizer::relabel(const void* address, const Label& label) {
  memory_.relabel(address, label.name, label.element_size);
}

void EmuSanitizer::set_enabled(bool enabled) {
  state_ = enabled ? std::make_unique<ptx::Sanitizer>(memory_, load_suppressions()) : nullptr;
  taken_ = 0;
}

std::vector<Finding> EmuSanitizer::take_findings(Stream& /*stream*/) {
  if (!state_) return {};
  std::vector<Finding> findings = state_->findings(taken_);
  taken_ += findings.size();
  return findings;
}

void EmuSanitizer::forget_findings() {
  if (state_) state_->forget_findings();
  taken_ = 0;
}

void EmuSanitizer::mark_defined(const void* address, size_t bytes) {
  if (state_) state_->mark_defined(address, bytes);
}

void EmuSanitizer::mark_undefined(const void* address, size_t bytes,
                                  const std::optional<Finding>& origin) {
  if (state_) state_->mark_undefined(address, bytes, origin);
}

void EmuSanitizer::check_copy_to_host(const void* from, size_t bytes) {
  if (state_) state_->check_copy_to_host(from, bytes);
}

void EmuSanitizer::name_step(std::string_view label) {
  if (state_) state_->name_step(label);
}

void EmuSanitizer::set_operands(const std::vector<OperandMemory>& operands) {
  if (state_) state_->set_operands(operands);
}

std::optional<UndefinedByte> EmuSanitizer::first_undefined(const void* address, size_t bytes) {
  return state_ ? state_->first_undefined(address, bytes) : std::nullopt;
}

}  // namespace kerndock::device
