#pragma once

#include "device/module_cache.hpp"
#include "device/staging_pool.hpp"
#include "ptx/module.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::device {

/// Adapts the interpreter's sanitizer to the Sanitizer interface of a device.
class EmuSanitizer final : public Sanitizer {
 public:
  explicit EmuSanitizer(ptx::Memory& memory) : memory_(memory) {}

  /// Returns the interpreter's sanitizer, or null while sanitizing is not enabled.
  ptx::Sanitizer* state() const { return state_.get(); }

  void set_enabled(bool enabled) override;
  std::vector<Finding> take_findings(Stream& stream) override;
  void relabel(const void* address, const Label& label) override;
  void forget_findings() override;
  void mark_defined(const void* address, size_t bytes) override;
  void mark_undefined(const void* address, size_t bytes,
                      const std::optional<Finding>& origin) override;
  std::optional<UndefinedByte> first_undefined(const void* address, size_t bytes) override;
  void check_copy_to_host(const void* from, size_t bytes) override;
  void name_step(std::string_view label) override;
  bool watches_operands() const override { return state_ != nullptr; }
  void set_operands(const std::vector<OperandMemory>& operands) override;

 private:
  ptx::Memory& memory_;
  std::unique_ptr<ptx::Sanitizer> state_;
  size_t taken_ = 0;  // how many findings take_findings() has returned
};

/// The PTX interpreter as a device. Its streams do their work at once. If the process catches bad
/// accesses, host code cannot touch its device memory.
class EmuDevice final : public Device {
 public:
  EmuDevice(Info info, platform::ThreadPool& pool);

  ptx::Memory& memory() { return memory_; }
  platform::ThreadPool& pool() const { return pool_; }
  /// What watches the kernels that are launched. It may change only while none runs.
  ptx::Instruments& instruments() { return instruments_; }

  /// Returns the finding for a bad access by host code, if the address is one that emu has closed.
  std::optional<Finding> explain_host_access(const void* address) const;

  int attribute(int attribute) override;
  void activate() override {}
  void synchronize() override {}
  bool was_reset() const override { return false; }

  std::unique_ptr<Stream> make_stream(bool blocking) override;
  std::unique_ptr<Event> make_event(bool timed) override;
  std::unique_ptr<Module> load(std::span<const std::byte> image) override;
  ModuleCache& module_cache() override { return module_cache_; }
  void encode_tensor_map(const ptx::TensorMap& map, std::byte* to) override;

  Location locate(const void* address, size_t bytes) override;
  std::byte* on_host(std::byte* address) override { return memory_.on_host(address); }
  PinnedMemory allocate_pinned(size_t bytes) override;
  StagingPool& staging() override { return staging_; }
  void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) override;
  void download(const void* from, size_t bytes, void* to) override;

  EmuSanitizer& sanitizer() override { return sanitizer_; }
  GraphRecorder* graph_recorder() override { return graph_recorder_.get(); }

 private:
  platform::ThreadPool& pool_;
  ptx::Memory memory_;
  EmuSanitizer sanitizer_{memory_};
  ptx::Instruments instruments_;
  StagingPool staging_{*this};
  ModuleCache module_cache_{*this};
  std::unique_ptr<GraphRecorder> graph_recorder_;
};

}  // namespace kerndock::device
