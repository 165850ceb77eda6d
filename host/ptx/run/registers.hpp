#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include "ptx/code/program.hpp"

namespace kerndock::ptx {

/// A view of one operand's values in every warp of a block. A predicate is one word for each warp.
template <class T>
struct Column {
  std::byte* first;
  size_t warp_bytes;

  T* operator[](size_t warp) const { return reinterpret_cast<T*>(first + warp * warp_bytes); }
};

/// A block's registers and local memory. Each slot holds one value for every thread, side by side,
/// so that a loop over lanes vectorizes. A call pushes more slots on a stack. Threads in different
/// functions may use the same slot, because each touches only its own value.
class Registers {
 public:
  Registers(const Program& program, uint32_t threads);

  /// Makes room for a frame, and makes operands refer to it.
  void enter(const Frame& base, const Frame& size, uint32_t local_top);

  /// Returns the bytes that the block's stacks take when they end at `top`.
  size_t bytes_up_to(const Frame& top) const;

  template <class T>
  Column<T> column(Operand operand) const {
    const View& view = views_[static_cast<size_t>(operand.bank)];
    return {view.base + size_t{operand.slot} * view.slot_bytes, view.warp_bytes};
  }

  uint64_t get(Operand operand, uint32_t thread) const;
  void set(Operand operand, uint32_t thread, uint64_t value);

  /// These read a warp's values of any kind, zero-extended, and write them for some of its lanes.
  void get_warp(Operand operand, uint32_t warp, WarpOf<uint64_t>& values) const;
  void set_warp(Operand operand, uint32_t warp, uint32_t lanes, const WarpOf<uint64_t>& values);

  void fill(UniformSlot slot, uint32_t value);

  /// Returns whether all warps still share one copy of the steady bank.
  bool shares_steady() const { return views_[static_cast<size_t>(Bank::steady)].warp_bytes == 0; }
  void share_steady() { view(Bank::steady).warp_bytes = 0; }
  /// Gives each warp its own copy of the steady bank.
  void spread_steady();

  /// Returns each thread's word of local memory that holds the byte at `offset`.
  uint32_t* local_row(uint64_t offset) {
    return reinterpret_cast<uint32_t*>(local_.data()) + offset / 4 * warps_ * warp_size;
  }

 private:
  struct View {
    std::byte* base = nullptr;
    uint32_t slot_bytes = 0;
    uint32_t warp_bytes = 0;
  };

  View& view(Bank bank) { return views_[static_cast<size_t>(bank)]; }

  std::array<View, static_cast<size_t>(Bank::count)> views_;
  uint32_t warps_;
  uint32_t steady_slots_;
  uint32_t local_base_ = 0;
  std::array<std::vector<WarpStorage>, 3> stacks_;
  std::vector<WarpStorage> local_;
  std::vector<WarpStorage> uniform_;
  std::vector<WarpStorage> steady_;
  std::vector<WarpStorage> thread_;
};

/// Stores `values` in the given lanes, and leaves the others as they are.
template <class T>
void blend(T* __restrict target, const WarpOf<T>& values, uint32_t lanes) {
  for (uint32_t i = 0; i < warp_size; ++i) {
    const T keep = (lanes & lane_bit[i]) == 0 ? ~T{0} : T{0};
    target[i] = (target[i] & keep) | (values[i] & ~keep);
  }
}

/// Does the same as `blend`, with a faster path for a whole warp.
template <class T>
void commit(T* __restrict target, const WarpOf<T>& values, uint32_t lanes) {
  if (lanes != all_lanes) return blend(target, values, lanes);
  for (uint32_t i = 0; i < warp_size; ++i) target[i] = values[i];
}

inline void commit_bits(uint32_t* target, uint32_t bits, uint32_t lanes) {
  *target = (*target & ~lanes) | (bits & lanes);
}

}  // namespace kerndock::ptx
