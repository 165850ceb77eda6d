#pragma once

#include "device/device.hpp"
#include "engine/initial_buffers.hpp"

namespace kerndock::engine {

struct Buffer {
  TensorType type;
  /// Its contents, until a step may have changed them.
  std::optional<InitialBuffer> initial;
  /// Null until a step needs it.
  device::Memory memory;
  /// A declared buffer keeps its dtype and shape; any other takes what its last writer gives it.
  bool declared = false;
  /// While planning: the real shape is only known once the steps run.
  bool provisional = false;
};

/// A job's buffers by name, at one point of its planning or its run. A Buffer never moves.
class Buffers final : public BufferLookup {
 public:
  /// Without a device, the buffers are only planned.
  Buffers(const InitialBuffers& initial, device::Device* device);

  SourcePtr source(std::string_view name) const override;
  SourcePtr initial(std::string_view name) const override;
  std::vector<std::string> names() const override;

  const Buffer* find(std::string_view name) const;
  /// An unknown name is an error at `place`.
  const Buffer& get(std::string_view name, std::string_view place) const;
  Buffer& get(std::string_view name, std::string_view place);

  /// Makes the buffer if there is none.
  Buffer& set_type(const std::string& name, const TensorType& type);
  void swap(const job::Text& first, const job::Text& second);

  /// Changes whenever an existing buffer's type does.
  size_t epoch() const { return epoch_; }

  /// The same types and contents, to plan on without effect.
  Buffers planning_copy() const;

 private:
  const InitialBuffers& initial_;
  device::Device* device_;
  std::map<std::string, Buffer, std::less<>> buffers_;
  size_t epoch_ = 0;
};

}  // namespace kerndock::engine
