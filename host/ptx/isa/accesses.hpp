#pragma once

// What the instructions that touch memory share.

#include <span>
#include <vector>

#include "ptx/decode/decoder.hpp"

namespace kerndock::ptx {

/// The access of `count` elements at an address. Its base must be the instruction's input 0.
Access access_at(Decoder& d, const Address& address, Type type, size_t count = 1);

/// Takes .relaxed, .gpu and their like into `access`.
void take_ordering(Decoder& d, Access& access);

/// Takes the hints for caches, and with them the operand at `policy`.
void take_cache_hints(Decoder& d, size_t policy);

std::vector<Operand> emit_load(Decoder& d, Operand base, const Access& access);
void emit_store(Decoder& d, Operand base, const Access& access, std::span<const Operand> values);

Handler load_handler(ValueKind base, const Access& access);
Handler store_handler(ValueKind base, const Access& access);

/// What an atomic instruction makes of the value in memory and its two operands.
using Update = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

struct Atomic {
  Update in_global;
  Update in_shared;
};

/// Gives the old value.
Operand emit_atomic(Decoder& d, Operand base, const Access& access, Atomic atomic, Operand b,
                    Operand c);

}  // namespace kerndock::ptx
