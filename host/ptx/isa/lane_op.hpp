#pragma once

// Makes a LaneOp from a lambda over one lane's values. The lambda's types say how the operands are
// held, and `bool` is a predicate. A lambda with a type parameter is instantiated for the types
// that the caller names, as in `vectorized_for<float, double>(lambda, type)`.

#include <bit>
#include <type_traits>
#include <utility>

#include "ptx/code/instruction.hpp"
#include "ptx/code/processor.hpp"
#include "ptx/decode/decoder.hpp"
#include "ptx/run/block.hpp"

namespace kerndock::ptx {

/// Marks the lambda of one of the commonest instructions, which is compiled for AVX-512 too.
template <class F>
struct Hot : F {
  static constexpr bool is_hot = true;
};

template <class F>
Hot<F> hot(F /*lambda*/) {
  return {};
}

template <class T>
using Storage = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
inline constexpr ValueKind kind_for = std::is_same_v<T, bool> ? ValueKind::predicate
                                      : sizeof(T) == 8        ? ValueKind::wide
                                                              : ValueKind::narrow;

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

/// The loops that call a lambda in each lane. `Method` is the lambda's call operator.
template <auto Method, class Signature = decltype(Method), class Indices = void>
struct Lanewise;

template <auto Method, class F, class R, class... A>
struct Lanewise<Method, R (F::*)(A...) const>
    : Lanewise<Method, R (F::*)(A...) const, std::index_sequence_for<A...>> {};

template <auto Method, class F, class R, class... A, size_t... I>
struct Lanewise<Method, R (F::*)(A...) const, std::index_sequence<I...>> {
  static LaneOp op(Handler handler) {
    return {handler, kind_for<R>, sizeof...(A), {kind_for<A>...}};
  }

  static void every_lane(Block& block, const Instruction& instruction, const LaneSet& lanes) {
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
          bits |= lane_bit[i] & (0 - uint32_t{(F{}.*Method)(lane_value<A>(in[I], i)...)});
        }
        commit_bits(output[warp], bits ^ flip, active);
      } else {
        WarpOf<Storage<R>> partial;
        Storage<R>* const out = active == all_lanes ? output[warp] : partial.data();
        KERNDOCK_LANES_ARE_INDEPENDENT
        for (uint32_t i = 0; i < warp_size; ++i) {
          out[i] = to_storage((F{}.*Method)(lane_value<A>(in[I], i)...));
        }
        if (active != all_lanes) blend(output[warp], partial, active);
      }
    }
  }

  static void active_lanes(Block& block, const Instruction& instruction, const LaneSet& lanes) {
    const Operand* operands = instruction.operands.data();
    const auto output = block.registers.column<Storage<R>>(operands[0]);
    const Column<std::byte> inputs[] = {block.registers.column<std::byte>(operands[1 + I])...};
    for (const uint32_t warp : lanes.warps()) {
      for (const uint32_t lane : Bits(lanes[warp])) {
        const R result = (F{}.*Method)(lane_value<A>(inputs[I][warp], lane)...);
        if constexpr (std::is_same_v<R, bool>) {
          commit_bits(output[warp], result != instruction.negates ? all_lanes : 0, lane_bit[lane]);
        } else {
          output[warp][lane] = to_storage(result);
        }
      }
    }
  }

  static LaneOp predicate_op() {
    return {whole_words, ValueKind::predicate, sizeof...(A), {(void(I), ValueKind::predicate)...}};
  }

  static void whole_words(Block& block, const Instruction& instruction, const LaneSet& lanes) {
    const auto word = [&](size_t index, uint32_t warp) {
      return block.registers.column<uint32_t>(instruction.operands[index])[warp];
    };
    for (const uint32_t warp : lanes.warps()) {
      commit_bits(word(0, warp), (F{}.*Method)(*word(1 + I, warp)...), lanes[warp]);
    }
  }
};

template <class F, class... T>
constexpr auto method_of() {
  if constexpr (sizeof...(T) == 0) {
    return &F::operator();
  } else {
    return &F::template operator()<T...>;
  }
}

/// Makes an op that runs on whole warps with vector instructions. The lambda also sees the stale
/// values of idle lanes, so it must accept any input.
template <class... T, class F>
LaneOp vectorized(F /*lambda*/) {
  using Loops = Lanewise<method_of<F, T...>()>;
  constexpr bool is_hot = requires { F::is_hot; };
  return Loops::op(for_this_processor<Loops::every_lane, is_hot>());
}

/// Makes an op that runs one active lane at a time. It compiles much faster, so use it for what is
/// rare or would not vectorize.
template <class... T, class F>
LaneOp scalar(F /*lambda*/) {
  using Loops = Lanewise<method_of<F, T...>()>;
  return Loops::op(Loops::active_lanes);
}

/// Makes an op that applies a bitwise lambda to predicates, 32 lanes at a time.
template <class F>
LaneOp on_predicates(F /*lambda*/) {
  return Lanewise<method_of<F, uint32_t>()>::predicate_op();
}

template <class T>
constexpr bool represents(Type type) {
  if (size_of(type) != sizeof(T)) return false;
  if (std::is_floating_point_v<T>) return is_float(type);
  return is_integer(type) && is_signed(type) == std::is_signed_v<T>;
}

/// These choose the one of T that represents `type`. The op has no handler if none does.
template <class... T, class F>
LaneOp vectorized_for(F lambda, Type type) {
  LaneOp op;
  ((op = represents<T>(type) ? vectorized<T>(lambda) : op), ...);
  return op;
}

template <class... T, class F>
LaneOp scalar_for(F lambda, Type type) {
  LaneOp op;
  ((op = represents<T>(type) ? scalar<T>(lambda) : op), ...);
  return op;
}

/// Chooses by size alone, for a lambda to which neither the sign nor the upper bits matter.
template <class F>
LaneOp vectorized_bits(F lambda, ValueKind kind) {
  if (kind == ValueKind::predicate) return {};
  return kind == ValueKind::wide ? vectorized<uint64_t>(lambda) : vectorized<uint32_t>(lambda);
}

/// These choose by size and sign, for integers that come from `Decoder::extended`.
template <class F>
LaneOp vectorized_integer(F lambda, Type type) {
  return vectorized_for<uint32_t, int32_t, uint64_t, int64_t>(lambda, at_least_32(type));
}

template <class F>
LaneOp scalar_integer(F lambda, Type type) {
  return scalar_for<uint32_t, int32_t, uint64_t, int64_t>(lambda, at_least_32(type));
}

}  // namespace kerndock::ptx
