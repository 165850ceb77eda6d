#include "api/crossing.hpp"

#include <algorithm>

#include "api/buffer.hpp"

namespace kerndock::api {

Crossing::Crossing(Host& host, CallLauncher& launcher, const Arguments& arguments,
                   engine::OpWork& plan)
    : host_(host), launcher_(launcher), arguments_(arguments), plan_(plan) {
  for (size_t index = 0; index < arguments.size(); ++index) {
    const auto& [bound, view, first_alias, value] = arguments[index];
    if (!bound || !view.on_host || view.bytes == 0) continue;
    if (first_alias == index) {
      cargo_.push_back({view.data, view.bytes, view.pinned});
      owners_.push_back(index);
    }
    Cargo& piece = cargo_[std::ranges::find(owners_, first_alias) - owners_.begin()];
    piece.read = piece.read || plan.op().args[index].is_read();
    piece.written = piece.written || plan.op().args[index].is_written();
  }
}

void Crossing::run(const PlanChunk& plan_chunk) {
  if (host_.device().is_captured()) {
    throw input_error("{} cannot be captured with host memory; give it device memory",
                      plan_.op().full_name);
  }
  host_.device().synchronize();
  if (fits_one_ferry()) {
    host_.ferries().carry(cargo_, [&](auto places) { enqueue(plan_, places); });
  } else if (can_go_in_chunks()) {
    go_in_chunks(plan_chunk);
  } else {
    go_whole();
  }
}

/// On emu, memory of the arrays' own sizes lets an overrun be caught.
bool Crossing::fits_one_ferry() const {
  size_t room = 0;
  for (const Cargo& piece : cargo_) room += Ferries::room_for(piece.bytes);
  return room <= Ferries::capacity && host_.device().info().kind == device::Kind::cuda &&
         std::ranges::none_of(plan_.op().args, &loader::Arg::bounded);
}

/// The kernels of chunks overlap, so their times would not add up to the op's.
bool Crossing::can_go_in_chunks() const {
  const auto allows_a_row = [](const loader::Arg& arg) {
    return !arg.bounded && (arg.ranks.empty() || std::ranges::count(arg.ranks, 1) > 0);
  };
  size_t bytes = 0;
  for (const Cargo& piece : cargo_) bytes += piece.bytes;
  return bytes > Ferries::capacity && plan_.op().elementwise && !launcher_.timed() &&
         std::ranges::all_of(plan_.op().args, allows_a_row);
}

void Crossing::go_in_chunks(const PlanChunk& plan_chunk) {
  const size_t total = arguments_[owners_[0]].view.type.size();
  size_t element_bytes = 0;
  for (const Cargo& piece : cargo_) element_bytes += piece.bytes / total;
  const size_t length = Ferries::capacity / element_bytes / Ferries::alignment * Ferries::alignment;
  const auto full = plan_chunk(static_cast<int64_t>(length));
  const auto last = plan_chunk(static_cast<int64_t>((total - 1) % length + 1));

  const auto carry = [&](size_t first, size_t count) {
    std::vector<Cargo> chunk = cargo_;
    for (Cargo& piece : chunk) {
      const size_t element = piece.bytes / total;
      piece.data += first * element;
      piece.bytes = count * element;
    }
    host_.ferries().carry(
        chunk, [&](auto places) { enqueue(count == length ? *full : *last, places, first); });
  };
  // Emu needs the cores for its kernels.
  platform::ThreadPool alone(1);
  const bool on_gpu = host_.device().info().kind == device::Kind::cuda;
  (on_gpu ? host_.pool() : alone).for_ranges(total, length, carry);
}

void Crossing::go_whole() {
  std::vector<device::Memory> memory;
  std::vector<std::byte*> places;
  for (size_t index = 0; index < cargo_.size(); ++index) {
    const Cargo& piece = cargo_[index];
    const device::Label label{plan_.op().args[owners_[index]].name,
                              size_of(plan_.call()->type(owners_[index]).dtype)};
    places.push_back(memory.emplace_back(host_.device().allocate(piece.bytes, label)).get());
    if (piece.read) upload(host_, {piece.data, piece.bytes}, piece.pinned, places.back());
  }
  enqueue(plan_, places);
  host_.device().synchronize();
  for (size_t index = 0; index < cargo_.size(); ++index) {
    const Cargo& piece = cargo_[index];
    if (!piece.written) continue;
    size_t bytes = piece.bytes;
    if (const size_t owner = owners_[index]; plan_.op().args[owner].bounded) {
      bytes = bytes / plan_.call()->type(owner).shape[0] * launcher_.extent(plan_, owner);
    }
    download(host_, places[index], {piece.data, bytes}, piece.pinned);
  }
}

void Crossing::enqueue(engine::OpWork& plan, std::span<std::byte* const> places, size_t first) {
  std::vector<std::byte*> addresses(plan.operands.size());
  for (size_t index = 0; index < arguments_.size(); ++index) {
    const auto& [bound, view, first_alias, value] = arguments_[index];
    if (!bound || view.bytes == 0) continue;
    addresses[plan.operand_of(index)] =
        view.on_host ? places[std::ranges::find(owners_, first_alias) - owners_.begin()]
                     : view.data + first * size_of(view.type.dtype);
  }
  launcher_.enqueue(plan, addresses);
}

}  // namespace kerndock::api
