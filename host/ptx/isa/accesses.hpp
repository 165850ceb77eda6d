#pragma once

// The building blocks of the instructions that touch memory.

#include <span>
#include <vector>

#include "ptx/decode/decoder.hpp"
#include "ptx/run/async_work.hpp"

namespace kerndock::ptx {

/// Describes an access of `count` elements at an address. The address's base must become the
/// instruction's input 0.
Access access_at(Decoder& d, const Address& address, Type type, size_t count = 1);

/// Takes the modifiers for memory order and scope, such as .relaxed and .gpu, into `access`.
void take_ordering(Decoder& d, Access& access);

/// Takes the hints for caches, and returns whether they bypass the multiprocessor's own. `policy`
/// is the index of the operand that .L2::cache_hint adds.
bool take_cache_hints(Decoder& d, size_t policy);

std::vector<Operand> emit_load(Decoder& d, Operand base, const Access& access);
void emit_store(Decoder& d, Operand base, const Access& access, std::span<const Operand> values);

Handler load_handler(ValueKind base, const Access& access);
Handler store_handler(ValueKind base, const Access& access);

struct Atomic {
  Update in_global;
  Update in_shared;
  /// Whether a GPU's shared memory lacks the operation, so that it takes a loop of loads and swaps.
  bool loops_in_shared = false;
};

/// Emits an atomic update, and returns the old value.
Operand emit_atomic(Decoder& d, Operand base, const Access& access, Atomic atomic, Operand b,
                    Operand c);

/// Returns the operation of a name such as "add" on a type, if there is one.
std::optional<Atomic> find_atomic(std::string_view name, Type type);

/// Applies an atomic update to 2, 4 or 8 bytes, which other host threads may be updating too.
void update_memory(std::byte* memory, uint32_t bytes, Update update, uint64_t operand);

/// Decodes an instruction that only advises a cache, and so does nothing here.
void decode_advice(Decoder& d);

/// Emits a fault for any lane whose address is no multiple of `bytes`.
void emit_alignment_check(Decoder& d, const Address& address, uint32_t bytes);

/// Decodes `commit_group` or `wait_group`, and returns false if the statement is neither.
bool decode_group(Decoder& d, AsyncKind kind);

/// Decodes `cp.async.mbarrier.arrive`.
void decode_arrival_of_copies(Decoder& d);

/// Takes the modifiers of `st.async` or `red.async`, and returns whether they were there.
bool take_async_completion(Decoder& d);

/// Emits the update with which an mbarrier learns that some bytes have come.
void emit_completion(Decoder& d, const Address& mbarrier, uint32_t bytes);

}  // namespace kerndock::ptx
