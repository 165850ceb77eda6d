#include "ptx/run/registers.hpp"

#include <algorithm>

#include "core/round_up.hpp"

namespace kerndock::ptx {
namespace {

std::byte* reserve(std::vector<WarpStorage>& storage, size_t bytes) {
  if (storage.size() * sizeof(WarpStorage) < bytes) storage.resize(bytes / sizeof(WarpStorage) + 1);
  return reinterpret_cast<std::byte*>(storage.data());
}

}  // namespace

Registers::Registers(const Program& program, uint32_t threads)
    : warps_((threads + warp_size - 1) / warp_size),
      steady_slots_(program.steady_slots),
      uniform_(program.uniform_slots),
      steady_(steady_slots_) {
  const auto varying = [&](uint32_t warp_bytes) {
    return View{nullptr, warps_ * warp_bytes, warp_bytes};
  };
  view(Bank::narrow) = view(Bank::thread) = varying(sizeof(WarpOf<uint32_t>));
  view(Bank::wide) = varying(sizeof(WarpOf<uint64_t>));
  view(Bank::predicate) = {nullptr, max_warps * sizeof(uint32_t), sizeof(uint32_t)};
  view(Bank::thread).base =
      reserve(thread_, static_cast<size_t>(ThreadSlot::count) * view(Bank::thread).slot_bytes);
  view(Bank::uniform) = {reinterpret_cast<std::byte*>(uniform_.data()), sizeof(WarpStorage), 0};
  view(Bank::steady) = {reinterpret_cast<std::byte*>(steady_.data()), sizeof(WarpStorage), 0};
  auto* constants = const_cast<WarpStorage*>(program.constants.data());  // never an output
  view(Bank::constant) = {reinterpret_cast<std::byte*>(constants), sizeof(WarpStorage), 0};
}

void Registers::enter(const Frame& base, const Frame& size, uint32_t local_top) {
  for (size_t bank = 0; bank < stacks_.size(); ++bank) {
    const size_t slot_bytes = views_[bank].slot_bytes;
    const size_t start = base.slots[bank] * slot_bytes;
    views_[bank].base = reserve(stacks_[bank], start + size.slots[bank] * slot_bytes) + start;
  }
  reserve(local_, round_up(local_top, 4) * warps_ * warp_size);
  if (local_base_ != base.local) {
    local_base_ = base.local;
    fill(UniformSlot::local_base, local_base_);
  }
}

void Registers::spread_steady() {
  steady_.resize(size_t{steady_slots_} * warps_);
  for (size_t i = steady_slots_; i < steady_.size(); ++i) steady_[i] = steady_[i - steady_slots_];
  view(Bank::steady) = {reinterpret_cast<std::byte*>(steady_.data()), sizeof(WarpStorage),
                        static_cast<uint32_t>(steady_slots_ * sizeof(WarpStorage))};
}

size_t Registers::bytes_up_to(const Frame& top) const {
  size_t bytes = size_t{top.local} * warps_ * warp_size;
  for (size_t bank = 0; bank < stacks_.size(); ++bank) {
    bytes += size_t{top.slots[bank]} * views_[bank].slot_bytes;
  }
  return bytes;
}

uint64_t Registers::get(Operand operand, uint32_t thread) const {
  const uint32_t warp = thread / warp_size;
  const uint32_t lane = thread % warp_size;
  if (operand.kind == ValueKind::wide) return column<uint64_t>(operand)[warp][lane];
  const uint32_t* words = column<uint32_t>(operand)[warp];
  return operand.kind == ValueKind::narrow ? words[lane] : *words >> lane & 1;
}

void Registers::set(Operand operand, uint32_t thread, uint64_t value) {
  const uint32_t warp = thread / warp_size;
  const uint32_t lane = thread % warp_size;
  if (operand.kind == ValueKind::wide) {
    column<uint64_t>(operand)[warp][lane] = value;
  } else if (operand.kind == ValueKind::narrow) {
    column<uint32_t>(operand)[warp][lane] = value;
  } else {
    commit_bits(column<uint32_t>(operand)[warp], value != 0 ? all_lanes : 0, lane_bit[lane]);
  }
}

void Registers::get_warp(Operand operand, uint32_t warp, WarpOf<uint64_t>& values) const {
  if (operand.kind == ValueKind::wide) {
    std::copy_n(column<uint64_t>(operand)[warp], warp_size, values.begin());
  } else if (operand.kind == ValueKind::narrow) {
    std::copy_n(column<uint32_t>(operand)[warp], warp_size, values.begin());
  } else {
    const uint32_t bits = *column<uint32_t>(operand)[warp];
    for (uint32_t i = 0; i < warp_size; ++i) values[i] = (bits & lane_bit[i]) != 0 ? 1 : 0;
  }
}

void Registers::set_warp(Operand operand, uint32_t warp, uint32_t lanes,
                         const WarpOf<uint64_t>& values) {
  if (operand.kind == ValueKind::wide)
    return commit(column<uint64_t>(operand)[warp], values, lanes);
  WarpOf<uint32_t> words;
  std::ranges::copy(values, words.begin());
  if (operand.kind == ValueKind::narrow)
    return commit(column<uint32_t>(operand)[warp], words, lanes);
  uint32_t bits = 0;
  for (uint32_t i = 0; i < warp_size; ++i) bits |= (0 - (words[i] & 1)) & lane_bit[i];
  commit_bits(column<uint32_t>(operand)[warp], bits, lanes);
}

void Registers::fill(UniformSlot slot, uint32_t value) {
  std::fill_n(column<uint32_t>(operand_of(slot))[0], warp_size, value);
}

}  // namespace kerndock::ptx
