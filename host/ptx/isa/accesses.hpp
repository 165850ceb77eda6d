#pragma once

// The building blocks of the instructions that touch memory.

#include <span>
#include <vector>

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// Describes an access of `count` elements at an address. The address's base must become the
/// instruction's input 0.
Access access_at(Decoder& d, const Address& address, Type type, size_t count = 1);

/// Takes the modifiers for memory order and scope, such as .relaxed and .gpu, into `access`.
void take_ordering(Decoder& d, Access& access);

/// Takes and ignores the hints for caches. `policy` is the index of the operand that
/// .L2::cache_hint adds.
void take_cache_hints(Decoder& d, size_t policy);

std::vector<Operand> emit_load(Decoder& d, Operand base, const Access& access);
void emit_store(Decoder& d, Operand base, const Access& access, std::span<const Operand> values);

Handler load_handler(ValueKind base, const Access& access);
Handler store_handler(ValueKind base, const Access& access);

/// Computes what an atomic instruction stores, from the value in memory and its two operands.
using Update = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

struct Atomic {
  Update in_global;
  Update in_shared;
};

/// Emits an atomic update, and returns the old value.
Operand emit_atomic(Decoder& d, Operand base, const Access& access, Atomic atomic, Operand b,
                    Operand c);

}  // namespace kerndock::ptx
