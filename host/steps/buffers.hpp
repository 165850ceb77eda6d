#pragma once

#include <algorithm>

#include "device/device.hpp"
#include "steps/initial_buffers.hpp"

namespace kerndock::steps {

/// One of a job's buffers: its type, and where its elements are.
struct Buffer {
  TensorType type;
  /// The initial contents. They are dropped once a step may have changed them.
  std::optional<InitialBuffer> initial;
  /// The device memory, which is null until a step needs the buffer.
  device::Memory memory;
  /// The value that takes the place of `memory` in a split job. It is a run::ShardedValue.
  std::shared_ptr<Source> sharded;
  /// Whether the job declares the buffer. A declared buffer keeps its dtype and shape, and any
  /// other takes the type that its last writer gives it.
  bool declared = false;
  /// Whether the shape is only the plan's estimate, and the real one is known once the steps run.
  bool provisional = false;

  /// Whether the buffer has device memory that is large enough for its type.
  bool is_placed() const { return memory && device::size_of(memory) >= type.bytes(); }
  /// Allocates memory that is large enough for the buffer, and returns it.
  device::Memory room_on(device::Stream& stream, const std::string& name) const {
    return stream.allocate(type.bytes(), {name, size_of(type.dtype)});
  }
};

/// A job's buffers by name, at one point of its planning or its run. A Buffer's address never
/// changes.
class Buffers final : public BufferLookup {
 public:
  explicit Buffers(const InitialBuffers& initial);

  SourcePtr source(std::string_view name) const override;
  SourcePtr initial(std::string_view name) const override;
  std::vector<std::string> names() const override;

  const Buffer* find(std::string_view name) const;
  /// Returns the named buffer. An unknown name is an error at `place`.
  const Buffer& get(std::string_view name, std::string_view place) const;
  Buffer& get(std::string_view name, std::string_view place);

  /// Whether any of `names` is a provisional buffer. Names that are not buffers are ignored.
  template <class Names>
  bool any_provisional(const Names& names) const {
    return std::ranges::any_of(names, [this](const std::string& name) {
      return find(name) != nullptr && find(name)->provisional;
    });
  }

  /// Sets a buffer's type, and creates the buffer if it does not exist.
  Buffer& set_type(const std::string& name, const TensorType& type);
  Buffer& set_first_extent(const std::string& name, int64_t extent);
  /// Frees a buffer's memory. A name that is not a buffer is ignored.
  void release(const std::string& name);
  void swap(const job::Text& first, const job::Text& second);

  /// Makes the view through which source() reads a split buffer. Such a view can fetch the elements
  /// of other ranks.
  using ShardedView =
      std::function<SourcePtr(std::string_view name, const std::shared_ptr<Source>& value)>;
  void set_sharded_view(ShardedView view) { sharded_view_ = std::move(view); }

  /// Whether any buffer still holds `value`, which was made for the buffer `name`. A swap may have
  /// moved it to another buffer, and a buffer drops its value after the plan's last use of it.
  bool holds(const std::string& name, const Source& value) const;

  /// A counter that changes whenever an existing buffer's type does.
  size_t epoch() const { return epoch_; }

  /// Returns a copy with the same types and initial contents but no memory, so that planning on it
  /// leaves these buffers alone.
  Buffers planning_copy() const;
  /// Returns a copy of the buffers that `mentions` names, with their current types. Their elements
  /// are readable only if `mentions` reads elements.
  Buffers snapshot(const Mentions& mentions) const;

 private:
  Buffers(const InitialBuffers& initial, std::nullptr_t) : initial_(initial) {}

  const InitialBuffers& initial_;

  std::map<std::string, Buffer, std::less<>> buffers_;
  size_t epoch_ = 0;
  ShardedView sharded_view_;
  std::set<std::string> swapped_names_;
};

}  // namespace kerndock::steps
