#include "api/host_memory_launch.hpp"

#include <algorithm>
#include <cstring>

#include "api/buffer.hpp"
#include "core/round_up.hpp"
#include "device/staging_pool.hpp"

namespace kerndock::api {
namespace {

/// The most bytes that go through a staging slot at once. Each range counts as rounded up to
/// `range_alignment`.
constexpr size_t slot_bytes = size_t{3} << 20;
constexpr size_t range_alignment = 256;
/// Once this many bytes are packed, sending them while the next range is packed saves more time
/// than it costs to start another copy.
constexpr size_t bytes_worth_a_copy = size_t{64} << 10;

size_t room_for(size_t bytes) { return round_up(bytes, range_alignment); }

}  // namespace

HostMemoryLaunch::HostMemoryLaunch(Host& host, CallLauncher& launcher,
                                   std::span<const Argument> arguments, launch::BoundOp& plan)
    : host_(host), launcher_(launcher), arguments_(arguments), plan_(plan) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const View& view = arguments[index].view;
    const size_t first_alias = arguments[index].first_alias;
    if (!arguments[index].bound || !view.on_host || view.span.bytes == 0) continue;
    if (first_alias == index) {
      ranges_.push_back({.data = view.lowest(),
                         .bytes = view.span.bytes,
                         .pinned = view.pinned,
                         .is_dense = view.is_dense()});
      owners_.push_back(index);
    }
    HostRange& range = ranges_[std::ranges::find(owners_, first_alias) - owners_.begin()];
    range.read = range.read || plan.op().args[index].is_read();
    range.written = range.written || plan.op().args[index].is_written();
  }
}

void HostMemoryLaunch::run(device::Stream& stream, const BindChunk& bind_chunk) {
  if (stream.is_captured()) {
    throw input_error("{} cannot be captured with host memory; give it device memory",
                      plan_.op().full_name);
  }
  stream.synchronize();
  if (fits_one_slot()) {
    run_staged(ranges_, plan_, 0);
  } else if (can_go_in_chunks()) {
    run_in_chunks(bind_chunk);
  } else {
    run_whole(stream);
  }
}

/// This is never true on emu or with a sanitizer, where giving each array its own allocation lets
/// overruns be caught.
bool HostMemoryLaunch::fits_one_slot() const {
  size_t room = 0;
  for (const HostRange& range : ranges_) room += room_for(range.bytes);
  return room <= slot_bytes && host_.device().info().kind == device::Kind::cuda &&
         !host_.sanitizes() && std::ranges::none_of(plan_.op().args, &loader::Arg::bounded);
}

/// A timed launch stays whole: the chunks' kernels overlap, so their times would not add up to the
/// op's.
bool HostMemoryLaunch::can_go_in_chunks() const {
  const auto allows_a_row = [](const loader::Arg& arg) {
    return !arg.bounded && (arg.ranks.empty() || std::ranges::count(arg.ranks, 1) > 0);
  };
  size_t bytes = 0;
  for (const HostRange& range : ranges_) bytes += range.bytes;
  const auto is_dense = [](const Argument& argument) { return argument.view.is_dense(); };
  return bytes > slot_bytes && plan_.op().elementwise && !launcher_.timed() && !host_.sanitizes() &&
         std::ranges::all_of(arguments_, is_dense) &&
         std::ranges::all_of(plan_.op().args, allows_a_row);
}

void HostMemoryLaunch::run_in_chunks(const BindChunk& bind_chunk) {
  const size_t total = arguments_[owners_[0]].view.type.size();
  size_t element_bytes = 0;
  for (const HostRange& range : ranges_) element_bytes += range.bytes / total;
  const size_t length = slot_bytes / element_bytes / range_alignment * range_alignment;
  const auto full = bind_chunk(static_cast<int64_t>(length));
  const auto last = bind_chunk(static_cast<int64_t>((total - 1) % length + 1));

  const auto carry = [&](size_t first, size_t count) {
    std::vector<HostRange> chunk = ranges_;
    for (HostRange& range : chunk) {
      const size_t element = range.bytes / total;
      range.data += first * element;
      range.bytes = count * element;
    }
    run_staged(chunk, count == length ? *full : *last, first);
  };
  // Emu needs the cores for its kernels.
  platform::ThreadPool alone(1);
  const bool on_gpu = host_.device().info().kind == device::Kind::cuda;
  (on_gpu ? host_.pool() : alone).for_ranges(total, length, carry);
}

void HostMemoryLaunch::run_staged(std::span<const HostRange> ranges, launch::BoundOp& plan,
                                  size_t first) {
  const device::ContextGuard guard(host_.device());
  host_.device().staging().with_slot([&](device::StagingPool::Slot& slot) {
    std::byte* const memory = slot.on_device(slot_bytes, {"the caller's arrays"});
    std::byte* const pinned = slot.pinned(slot_bytes);
    const std::unique_ptr<device::Stream> stream = host_.borrow_stream(slot.stream().handle());
    std::vector<std::byte*> places;
    size_t offset = 0;
    // This counts the packed bytes just before `offset`, so that small neighbours go in one copy.
    size_t unsent = 0;
    const auto send = [&] {
      stream->copy(memory + offset - unsent, pinned + offset - unsent, unsent);
      unsent = 0;
    };
    for (const HostRange& range : ranges) {
      places.push_back(memory + offset);
      const bool is_packed = range.read && !range.pinned;
      if (!is_packed || unsent >= bytes_worth_a_copy) send();
      if (is_packed) std::memcpy(pinned + offset, range.data, range.bytes);
      if (range.read && range.pinned) stream->copy(memory + offset, range.data, range.bytes);
      offset += room_for(range.bytes);
      if (is_packed) unsent += room_for(range.bytes);
    }
    send();
    enqueue(*stream, plan, places, first);

    const auto landing_of = [&](size_t index) {
      return ranges[index].pinned ? ranges[index].data : pinned + (places[index] - memory);
    };
    for (size_t index = 0; index < ranges.size(); ++index) {
      if (ranges[index].written)
        stream->copy(landing_of(index), places[index], ranges[index].bytes);
    }
    stream->synchronize();
    for (size_t index = 0; index < ranges.size(); ++index) {
      const HostRange& range = ranges[index];
      if (range.written && !range.pinned) std::memcpy(range.data, landing_of(index), range.bytes);
    }
  });
}

void HostMemoryLaunch::run_whole(device::Stream& stream) {
  std::vector<device::Memory> memory;
  std::vector<std::byte*> places;
  for (size_t index = 0; index < ranges_.size(); ++index) {
    const HostRange& range = ranges_[index];
    const device::Label label{plan_.op().args[owners_[index]].name,
                              size_of(plan_.call()->type(owners_[index]).dtype)};
    places.push_back(memory.emplace_back(stream.allocate(range.bytes, label)).get());
    if (range.read) upload(host_, stream, {range.data, range.bytes}, range.pinned, places.back());
    if (!range.read && range.is_dense) {
      host_.device().sanitizer().mark_undefined(places.back(), range.bytes, {});
    }
  }
  enqueue(stream, plan_, places, 0);
  stream.synchronize();
  for (size_t index = 0; index < ranges_.size(); ++index) {
    const HostRange& range = ranges_[index];
    if (!range.written) continue;
    size_t bytes = range.bytes;
    if (const size_t owner = owners_[index]; plan_.op().args[owner].bounded) {
      bytes = bytes / plan_.call()->type(owner).shape[0] * launcher_.extent(plan_, owner);
    }
    download(host_, stream, places[index], {range.data, bytes}, range.pinned);
  }
}

void HostMemoryLaunch::enqueue(device::Stream& stream, launch::BoundOp& plan,
                               std::span<std::byte* const> places, size_t first) {
  std::vector<std::byte*> addresses(plan.operands.size());
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const View& view = arguments_[index].view;
    if (!arguments_[index].bound || view.span.bytes == 0) continue;
    const auto owner = std::ranges::find(owners_, arguments_[index].first_alias);
    addresses[plan.operand_of(index)] = view.on_host
                                            ? places[owner - owners_.begin()] + view.span.before
                                            : view.data + first * size_of(view.type.dtype);
  }
  launcher_.enqueue(stream, plan, addresses);
}

}  // namespace kerndock::api
