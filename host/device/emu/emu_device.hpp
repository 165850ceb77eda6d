#pragma once

#include <set>
#include <tuple>

#include "device/device.hpp"
#include "ptx/module.hpp"

namespace kerndock::device {

/// The PTX interpreter as a device. Its work is done by the time it is enqueued.
class EmuDevice final : public Device {
 public:
  EmuDevice(Info info, platform::ThreadPool& pool) : Device(std::move(info)), pool_(pool) {}

  void activate() override {}
  void* stream() override { return nullptr; }
  void synchronize() override {}
  int attribute(int attribute) override;
  std::unique_ptr<Module> load(std::span<const std::byte> image) override;

  bool holds(const void* address) override { return memory_.contains(address, 1); }
  void relabel(const void* address, const Label& label) override;
  void copy(void* to, const void* from, size_t bytes) override;
  void fill(void* to, std::span<const std::byte> element, size_t count) override;
  void upload(void* to, size_t bytes, const std::function<void(void*)>& produce) override;
  void download(const void* from, size_t bytes, void* to) override;

  std::unique_ptr<Event> make_event(bool timed) override;
  Resource pin(size_t bytes) override;
  Location locate(const void* address, size_t bytes) override {
    return {memory_.contains(address, bytes) ? Location::Kind::device : Location::Kind::pageable};
  }

  void set_sanitizing(bool on) override;
  std::vector<Finding> take_findings() override;
  void mark_defined(const void* address, size_t bytes) override;
  void mark_undefined(const void* address, size_t bytes) override;
  std::optional<size_t> first_undefined(const void* address, size_t bytes) override;

 private:
  class Code;

  std::byte* acquire(size_t bytes, const Label& label) override;
  void release(std::byte* address, size_t bytes) noexcept override;
  void check_range(std::string_view action, const void* address, size_t bytes);

  platform::ThreadPool& pool_;
  ptx::Memory memory_;
  std::unique_ptr<ptx::Sanitizer> sanitizer_;
  std::set<std::tuple<FindingKind, std::string, int>> taken_;
};

}  // namespace kerndock::device
