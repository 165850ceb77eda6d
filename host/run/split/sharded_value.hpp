#pragma once

#include <algorithm>
#include <mutex>

#include "run/split/cluster.hpp"
#include "steps/buffers.hpp"

namespace kerndock::run {

/// Rows or elements, without `end`.
struct Range {
  size_t first = 0;
  size_t end = 0;

  size_t size() const { return end - first; }
  bool contains(Range other) const {
    return other.size() == 0 || (first <= other.first && other.end <= end);
  }
  Range times(size_t factor) const { return {first * factor, end * factor}; }
  /// With `margin` more on each side, within 0 and `limit`.
  Range grown(size_t margin, size_t limit) const {
    return {first - std::min(first, margin), end + std::min(limit - end, margin)};
  }
  Range within(Range other) const {
    const size_t start = std::max(first, other.first);
    return {start, std::max(start, std::min(end, other.end))};
  }
};

/// The share of part `index` among `parts`; shares differ by at most one.
inline Range share(size_t total, size_t index, size_t parts) {
  const auto start = [&](size_t part) {
    return total / parts * part + std::min(part, total % parts);
  };
  return {start(index), start(index + 1)};
}

/// Some of a buffer's elements on one device.
struct Piece {
  Piece() = default;
  Piece(device::Stream& on, const std::string& buffer, DType dtype, Range elements);

  std::byte* at(size_t element) const {
    return memory.get() + (element - held.first) * element_size;
  }
  device::Stream& stream() const { return device::stream_of(memory); }
  device::Device& device() const { return stream().device(); }

  device::Memory memory;
  size_t element_size = 0;
  Range held;   // what there is room for
  Range valid;  // what is up to date
  Range own;    // what this piece alone computed
};

/// One value of a buffer in a split job: a step that writes the buffer makes a new one. Its
/// elements are on the host, or else in the pieces that own them.
class ShardedValue final : public Source {
 public:
  using Source::Source;

  void read(size_t first, size_t count, void* to) const override;

  /// Under the sanitizer: notes which of these elements of a piece nothing has written. Threads may
  /// call it at once.
  void note_unwritten(const Piece& piece, Range elements);
  /// Tells the sanitizer of them again, in a piece that has just been loaded.
  void mark_unwritten(const Piece& piece, Range elements) const;

  std::optional<steps::InitialBuffer> on_host;
  /// By stream. Beside `on_host`, they are copies.
  std::vector<Piece> pieces;

  /// The elements that each rank has computed; empty if all can be read here.
  std::vector<Range> owners;
  const Cluster* cluster = nullptr;
  /// Elements from other ranks, and what each rank last asked for.
  std::vector<std::pair<Range, std::string>> borrowed;
  std::vector<Range> last_borrowed;

  /// The end of each run of such elements, by its first.
  std::map<size_t, size_t> unwritten;

 private:
  std::mutex unwritten_mutex_;
};

using ShardedValuePtr = std::shared_ptr<ShardedValue>;

/// A buffer's value in a split job. It is null until a step has needed the buffer.
inline ShardedValuePtr sharded_value_of(const steps::Buffer& buffer) {
  return std::static_pointer_cast<ShardedValue>(buffer.sharded);
}

/// Bounds the memory that a round's parcels take.
inline constexpr size_t most_bytes_a_round = size_t{256} << 20;

/// A parcel of elements that can be read here.
std::string bytes_of(const ShardedValue& value, Range elements);

/// Makes readable here the elements that `need(rank)` gives for this rank. All ranks call it alike.
/// `settle` is called first if anything has to move.
void borrow(ShardedValue& value, const std::function<Range(size_t rank)>& need,
            const std::function<void()>& settle);

/// For an expression that all ranks evaluate alike: each read borrows.
SourcePtr shared_view(std::string_view buffer, const std::shared_ptr<Source>& source);

}  // namespace kerndock::run
