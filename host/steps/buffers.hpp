#pragma once

#include <algorithm>

#include "device/device.hpp"
#include "steps/initial_buffers.hpp"

namespace kerndock::steps {

struct Buffer {
  TensorType type;
  /// Its contents, until a step may have changed them.
  std::optional<InitialBuffer> initial;
  /// Null until a step needs it.
  device::Memory memory;
  /// In a split job, this takes the place of `memory`. The runner knows where its pieces are.
  std::shared_ptr<Source> sharded;
  /// A declared buffer keeps its dtype and shape; any other takes what its last writer gives it.
  bool declared = false;
  /// While planning: the real shape is only known once the steps run.
  bool provisional = false;

  bool is_placed() const { return memory && device::size_of(memory) >= type.bytes(); }
  /// Memory that would hold it.
  device::Memory room_on(device::Stream& stream, const std::string& name) const {
    return stream.allocate(type.bytes(), {name, size_of(type.dtype)});
  }
};

/// A job's buffers by name, at one point of its planning or its run. A Buffer never moves.
class Buffers final : public BufferLookup {
 public:
  explicit Buffers(const InitialBuffers& initial);

  SourcePtr source(std::string_view name) const override;
  SourcePtr initial(std::string_view name) const override;
  std::vector<std::string> names() const override;

  const Buffer* find(std::string_view name) const;
  /// An unknown name is an error at `place`.
  const Buffer& get(std::string_view name, std::string_view place) const;
  Buffer& get(std::string_view name, std::string_view place);

  /// Other names are passed over.
  template <class Names>
  bool any_provisional(const Names& names) const {
    return std::ranges::any_of(names, [this](const std::string& name) {
      return find(name) != nullptr && find(name)->provisional;
    });
  }

  /// Makes the buffer if there is none.
  Buffer& set_type(const std::string& name, const TensorType& type);
  Buffer& set_first_extent(const std::string& name, int64_t extent);
  /// Frees a buffer's memory; any other name is passed over.
  void release(const std::string& name);
  void swap(const job::Text& first, const job::Text& second);

  /// Makes source() read a split buffer through a view, which can fetch other ranks' elements.
  using ShardedView =
      std::function<SourcePtr(std::string_view name, const std::shared_ptr<Source>& value)>;
  void set_sharded_view(ShardedView view) { sharded_view_ = std::move(view); }

  /// Whether some buffer has a value that was made for the buffer `name`. Swaps may have moved it
  /// since, and a buffer that the plan has no more use for has let go of it.
  bool holds(const std::string& name, const Source& value) const;

  /// Changes whenever an existing buffer's type does.
  size_t epoch() const { return epoch_; }

  /// The same types and contents, to plan on without effect.
  Buffers planning_copy() const;
  /// Those that some expressions use, as they are now.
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
