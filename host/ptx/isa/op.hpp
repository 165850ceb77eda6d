#pragma once

// Makes an Op of a lambda over one lane's values. Its types say how the operands are held: `bool`
// is a predicate. A lambda with a type parameter is instantiated for the types that are named.

#include <bit>
#include <type_traits>
#include <utility>

#include "ptx/decode/decoder.hpp"
#include "ptx/isa/dispatch.hpp"
#include "ptx/run/block.hpp"

namespace kerndock::ptx {

template <class T>
using Storage = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
inline constexpr Kind kind_for = std::is_same_v<T, bool> ? Kind::predicate
                                 : sizeof(T) == 8        ? Kind::wide
                                                         : Kind::narrow;

template <class T>
inline constexpr uint32_t bits_of = sizeof(T) * 8;

template <class T>
T lane_value(const std::byte* warp, uint32_t lane) {
  const auto* values = reinterpret_cast<const Storage<T>*>(warp);
  if constexpr (std::is_same_v<T, bool>) {
    return (*values & lane_bit[lane]) != 0;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<T>(values[lane]);
  } else {
    return static_cast<T>(values[lane]);
  }
}

template <class T>
Storage<T> to_storage(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<Storage<T>>(value);
  } else {
    return static_cast<Storage<T>>(value);  // NOLINT(bugprone-signed-char-misuse): extends the sign
  }
}

template <auto Call, class Signature = decltype(Call), class Indices = void>
struct Lanewise;

template <auto Call, class F, class R, class... A>
struct Lanewise<Call, R (F::*)(A...) const>
    : Lanewise<Call, R (F::*)(A...) const, std::index_sequence_for<A...>> {};

template <auto Call, class F, class R, class... A, size_t... I>
struct Lanewise<Call, R (F::*)(A...) const, std::index_sequence<I...>> {
  static Op op(Handler handler) { return {handler, kind_for<R>, sizeof...(A), {kind_for<A>...}}; }

  static void every_lane(Block& block, const Instruction& instruction, const Lanes& lanes) {
    const Operand* operands = instruction.operands.data();
    const auto output = block.registers.column<Storage<R>>(operands[0]);
    const Column<std::byte> inputs[] = {block.registers.column<std::byte>(operands[1 + I])...};
    const uint32_t flip = instruction.negates ? all_lanes : 0;
    uint32_t left = lanes.warp_bits();
    for (size_t warp = 0; left != 0; ++warp, left >>= 1) {
      if ((left & 1) == 0) continue;
      const uint32_t active = lanes[warp];
      const std::byte* const in[] = {inputs[I][warp]...};
      if constexpr (std::is_same_v<R, bool>) {
        uint32_t bits = 0;
        for (uint32_t i = 0; i < warp_size; ++i) {
          bits |= lane_bit[i] & (0 - uint32_t{(F{}.*Call)(lane_value<A>(in[I], i)...)});
        }
        commit_bits(output[warp], bits ^ flip, active);
      } else {
        WarpOf<Storage<R>> partial;
        Storage<R>* const out = active == all_lanes ? output[warp] : partial.data();
        KERNDOCK_LANES_ARE_INDEPENDENT
        for (uint32_t i = 0; i < warp_size; ++i) {
          out[i] = to_storage((F{}.*Call)(lane_value<A>(in[I], i)...));
        }
        if (active != all_lanes) blend(output[warp], partial, active);
      }
    }
  }

  static void active_lanes(Block& block, const Instruction& instruction, const Lanes& lanes) {
    const Operand* operands = instruction.operands.data();
    const auto output = block.registers.column<Storage<R>>(operands[0]);
    const Column<std::byte> inputs[] = {block.registers.column<std::byte>(operands[1 + I])...};
    for (const uint32_t warp : lanes.warps()) {
      for (const uint32_t lane : Bits(lanes[warp])) {
        const R result = (F{}.*Call)(lane_value<A>(inputs[I][warp], lane)...);
        if constexpr (std::is_same_v<R, bool>) {
          commit_bits(output[warp], result != instruction.negates ? all_lanes : 0, lane_bit[lane]);
        } else {
          output[warp][lane] = to_storage(result);
        }
      }
    }
  }

  static Op predicate_op() {
    return {whole_words, Kind::predicate, sizeof...(A), {(void(I), Kind::predicate)...}};
  }

  static void whole_words(Block& block, const Instruction& instruction, const Lanes& lanes) {
    const auto word = [&](size_t index, uint32_t warp) {
      return block.registers.column<uint32_t>(instruction.operands[index])[warp];
    };
    for (const uint32_t warp : lanes.warps()) {
      commit_bits(word(0, warp), (F{}.*Call)(*word(1 + I, warp)...), lanes[warp]);
    }
  }
};

template <class F, class... T>
constexpr auto call_of() {
  if constexpr (sizeof...(T) == 0) {
    return &F::operator();
  } else {
    return &F::template operator()<T...>;
  }
}

/// Vectorized. The lambda also sees the stale values of idle lanes, so it must take any input.
template <class... T, class F>
Op fast(F /*lambda*/) {
  using Loops = Lanewise<call_of<F, T...>()>;
  return Loops::op(for_this_processor<Loops::every_lane>());
}

/// One lane at a time: for what is rare or would not vectorize. It compiles much faster.
template <class... T, class F>
Op plain(F /*lambda*/) {
  using Loops = Lanewise<call_of<F, T...>()>;
  return Loops::op(Loops::active_lanes);
}

/// Applies a bitwise lambda to predicates, a warp's at once.
template <class F>
Op on_predicates(F /*lambda*/) {
  return Lanewise<call_of<F, uint32_t>()>::predicate_op();
}

template <class T>
constexpr bool represents(Type type) {
  if (size_of(type) != sizeof(T)) return false;
  if (std::is_floating_point_v<T>) return is_float(type);
  return is_integer(type) && is_signed(type) == std::is_signed_v<T>;
}

/// The Op for whichever of T stands for `type`.
template <class... T, class F>
Op fast_for(F lambda, Type type) {
  Op op;
  ((op = represents<T>(type) ? fast<T>(lambda) : op), ...);
  return op;
}

template <class... T, class F>
Op plain_for(F lambda, Type type) {
  Op op;
  ((op = represents<T>(type) ? plain<T>(lambda) : op), ...);
  return op;
}

/// For a lambda that cares for neither sign nor upper bits.
template <class F>
Op fast_bits(F lambda, Kind kind) {
  if (kind == Kind::predicate) return {};
  return kind == Kind::wide ? fast<uint64_t>(lambda) : fast<uint32_t>(lambda);
}

/// For extended integers.
template <class F>
Op fast_integer(F lambda, Type type) {
  return fast_for<uint32_t, int32_t, uint64_t, int64_t>(lambda, at_least_32(type));
}

template <class F>
Op plain_integer(F lambda, Type type) {
  return plain_for<uint32_t, int32_t, uint64_t, int64_t>(lambda, at_least_32(type));
}

}  // namespace kerndock::ptx
