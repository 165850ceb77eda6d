#pragma once

#include "platform/output_file.hpp"
#include "run/split/sharded_value.hpp"

// The storage for a streamed job's values while they are on no device.
namespace kerndock::run {

/// A value's elements on the host: in an output's file, in memory of their own, or in a temporary
/// file with no name.
class HostValue final : public Source {
 public:
  /// Makes room for the elements `held`. They go to `sink` unless that is null.
  HostValue(TensorType type, Range held, std::byte* sink, const std::filesystem::path& scratch);

  std::byte* data() const { return data_; }
  void read(size_t first, size_t count, void* to) const override;

 private:
  size_t first_;
  std::byte* data_;
  std::unique_ptr<std::byte[]> memory_;
  std::optional<platform::OutputFile> file_;
};

/// Moves every buffer to the host, so that the job can continue streamed. The devices must be idle.
void spill_to_host(steps::Buffers& buffers, const std::filesystem::path& scratch,
                   platform::ThreadPool& pool);

}  // namespace kerndock::run
