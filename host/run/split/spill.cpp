#include "run/split/spill.hpp"

#include <atomic>

#include "core/text.hpp"
#include "device/transfer.hpp"
#include "platform/system.hpp"

namespace kerndock::run {
namespace {

/// A larger value is kept in a file, which the operating system may or may not hold in memory.
constexpr size_t largest_in_memory = size_t{16} << 20;

bool have_same_bytes(const Source& a, const Source& b, platform::ThreadPool& pool) {
  const size_t element = size_of(a.type().dtype);
  std::atomic<bool> same = true;
  pool.for_ranges(a.type().size(), piece_bytes / element, [&](size_t first, size_t count) {
    std::vector<std::byte> of_a(count * element);
    std::vector<std::byte> of_b(count * element);
    a.read(first, count, of_a.data());
    b.read(first, count, of_b.data());
    if (of_a != of_b) same = false;
  });
  return same;
}

/// Turns the memory of a buffer that is whole on one device into a value of one piece.
void take_as_piece(steps::Buffer& buffer) {
  Piece piece;
  piece.memory = std::move(buffer.memory);
  piece.element_size = size_of(buffer.type.dtype);
  piece.held = piece.valid = piece.own = {0, buffer.type.size()};
  buffer.initial.reset();
  const auto value = std::make_shared<ShardedValue>(buffer.type);
  value->note_unwritten(piece, piece.own);
  value->pieces.push_back(std::move(piece));
  buffer.sharded = value;
}

void spill(ShardedValue& value, const std::filesystem::path& scratch, platform::ThreadPool& pool) {
  if (!value.on_host) {
    const TensorType& type = value.type();
    const size_t element = size_of(type.dtype);
    const auto copy = std::make_shared<HostValue>(type, Range{0, type.size()}, nullptr, scratch);
    pool.for_ranges(type.size(), piece_bytes / element, [&](size_t first, size_t count) {
      value.read(first, count, copy->data() + first * element);
    });
    value.on_host = {copy};
  }
  value.pieces.clear();
}

}  // namespace

HostValue::HostValue(TensorType type, Range held, std::byte* sink,
                     const std::filesystem::path& scratch)
    : Source(std::move(type)), first_(held.first), data_(sink) {
  const size_t bytes = held.size() * size_of(this->type().dtype);
  if (sink != nullptr) return;
  if (bytes <= largest_in_memory) {
    memory_ = std::make_unique_for_overwrite<std::byte[]>(bytes);
    data_ = memory_.get();
    return;
  }
  try {
    data_ = file_.emplace(scratch / "spilled").map(bytes).data();
  } catch (const Error& error) {
    throw device_error("{}; streaming keeps {} there, so set {} to a folder with room",
                       error.what(), format_bytes(bytes), platform::temporary_folder_variable);
  }
}

void HostValue::read(size_t first, size_t count, void* to) const {
  const size_t element = size_of(type().dtype);
  std::copy_n(data_ + (first - first_) * element, count * element, static_cast<std::byte*>(to));
}

void spill_to_host(steps::Buffers& buffers, const std::filesystem::path& scratch,
                   platform::ThreadPool& pool) {
  for (const std::string& name : buffers.names()) {
    steps::Buffer& buffer = buffers.get(name, {});
    if (buffer.is_placed()) {
      const SourcePtr on_device = device::device_source(buffer.memory, buffer.type);
      // An input that is unchanged can be read again from its file, and needs no copy.
      if (!buffer.initial || !have_same_bytes(*buffer.initial->source, *on_device, pool))
        take_as_piece(buffer);
    }
    buffer.memory.reset();
    if (buffer.sharded) spill(*sharded_value_of(buffer), scratch, pool);
  }
}

}  // namespace kerndock::run
