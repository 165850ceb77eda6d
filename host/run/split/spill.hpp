#pragma once

#include "platform/output_file.hpp"
#include "run/split/sharded_value.hpp"

// Where a streamed job keeps values while they are on no device.
namespace kerndock::run {

/// Elements on the host: in an output's file, in memory of their own, or in a file with no name.
class HostValue final : public Source {
 public:
  /// Makes room for the elements `held`, at `sink` unless that is null.
  HostValue(TensorType type, Range held, std::byte* sink, const std::filesystem::path& scratch);

  std::byte* data() const { return data_; }
  void read(size_t first, size_t count, void* to) const override;

 private:
  size_t first_;
  std::byte* data_;
  std::unique_ptr<std::byte[]> memory_;
  std::optional<platform::OutputFile> file_;
};

/// Moves every buffer off its devices, which must be idle, so that the job can go on streamed.
void spill_to_host(steps::Buffers& buffers, const std::filesystem::path& scratch,
                   platform::ThreadPool& pool);

}  // namespace kerndock::run
