#pragma once

#include <chrono>

#include "core/error.hpp"
#include "device/emu/emu_device.hpp"

namespace kerndock::device {

/// These copy and fill at least one byte of the host's memory, on all cores, and check nothing.
void move_bytes(platform::ThreadPool& pool, std::byte* to, const std::byte* from, size_t bytes);
void fill_bytes(platform::ThreadPool& pool, std::byte* to, std::span<const std::byte> element,
                size_t bytes);

/// An event on emu, which is the moment at which it was recorded.
struct EmuEvent final : Event {
  void synchronize() override {}
  double milliseconds_since(Event& earlier) override;

  std::chrono::steady_clock::time_point moment;
};

/// A stream on emu. It does each piece of work at once, unless it is being captured.
class EmuStream : public Stream {
 public:
  EmuStream(EmuDevice& device, Stream* home) : Stream(device, nullptr, home) {}

  /// Does the work, or adds it to the graph that is being captured.
  virtual void submit(const std::function<void()>& work) { work(); }

  /// Runs a graph's work. As on a GPU, a fault in it shows at every later wait, and not here.
  void replay(std::span<const std::function<void()>> nodes);

  std::unique_ptr<Stream> borrow(void* handle) override;
  void copy(void* to, const void* from, size_t bytes) override;
  void fill(void* to, std::span<const std::byte> element, size_t count) override;
  void synchronize() override;
  bool is_lost() override { return graph_fault_.has_value(); }
  void record(Event& event) override;
  void wait_for(Event& /*event*/) override {}
  bool is_captured() override { return false; }

 protected:
  EmuDevice& emu() const { return static_cast<EmuDevice&>(device()); }
  std::byte* acquire(size_t bytes, const Label& label) override;
  void release(std::byte* address, size_t bytes) noexcept override;

 private:
  std::optional<Error> graph_fault_;
};

/// Makes a recorder whose graphs are lists of functions, so that the code that builds and replays
/// graphs can be tested without a GPU. Such graphs save no time and take the steps' own times away,
/// so this returns null unless KERNDOCK_EMU_GRAPH_MS says how slow a small step may be.
std::unique_ptr<GraphRecorder> make_emu_graph_recorder();

}  // namespace kerndock::device
