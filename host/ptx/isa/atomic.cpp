#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>

#include "ptx/isa/accesses.hpp"
#include "ptx/isa/floats.hpp"
#include "ptx/isa/half.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/run/memory_request.hpp"

namespace kerndock::ptx {
namespace {

using Word = uint64_t;

float as_float(Word bits) { return std::bit_cast<float>(static_cast<uint32_t>(bits)); }

Word add_floats(Word old, Word b, Word /*c*/) {
  return std::bit_cast<uint32_t>(canonical(as_float(old) + as_float(b)));
}

/// The units that add floats in global memory have no subnormal numbers.
Word add_floats_flushing(Word old, Word b, Word /*c*/) {
  return std::bit_cast<uint32_t>(canonical(flushed(flushed(as_float(old)) + flushed(as_float(b)))));
}

Word add_doubles(Word old, Word b, Word /*c*/) {
  return std::bit_cast<Word>(std::bit_cast<double>(old) + std::bit_cast<double>(b));
}

/// Adds pairs of halves. It serves a single half too, since the upper result is then dropped.
template <class Format>
Word add_halves(Word old, Word b, Word /*c*/) {
  const auto sum = [](uint32_t x, uint32_t y) {
    return Format::narrow(Format::widen(x) + Format::widen(y));
  };
  return sum(old, b) | sum(old >> 16, b >> 16) << 16;
}

template <class T>
Word atomic_min(Word old, Word b, Word /*c*/) {
  return std::min(static_cast<T>(old), static_cast<T>(b));
}

template <class T>
Word atomic_max(Word old, Word b, Word /*c*/) {
  return std::max(static_cast<T>(old), static_cast<T>(b));
}

/// Takes the lesser or the greater in each of a pair of halves. A NaN loses to a number.
template <class Format, bool Greater>
Word extreme_halves(Word old, Word b, Word /*c*/) {
  const auto extreme = [](uint32_t x, uint32_t y) {
    const float first = Format::widen(x);
    const float second = Format::widen(y);
    if (first == second) return (Greater ? x & y : x | y) & 0xffff;  // Zeros differ in their signs.
    const bool first_wins = std::isnan(second) || (Greater ? first > second : first < second);
    return Format::narrow(first_wins ? first : second);
  };
  return extreme(old, b) | extreme(old >> 16, b >> 16) << 16;
}

struct AtomicOperation {
  bool suits(Type given) const { return type ? type == given : is_integer(given); }

  std::string_view name;
  std::optional<Type> type;  // without one, any integer
  Update in_shared;
  Update in_global = in_shared;
};

constexpr AtomicOperation atomic_operations[] = {
    {"add", Type::f32, add_floats, add_floats_flushing},
    {"add", Type::f64, add_doubles},
    {"add", Type::f16, add_halves<Half>},
    {"add", Type::f16x2, add_halves<Half>},
    {"add", Type::bf16, add_halves<BHalf>},
    {"add", Type::bf16x2, add_halves<BHalf>},
    {"min", Type::f16, extreme_halves<Half, false>},
    {"min", Type::f16x2, extreme_halves<Half, false>},
    {"min", Type::bf16, extreme_halves<BHalf, false>},
    {"min", Type::bf16x2, extreme_halves<BHalf, false>},
    {"max", Type::f16, extreme_halves<Half, true>},
    {"max", Type::f16x2, extreme_halves<Half, true>},
    {"max", Type::bf16, extreme_halves<BHalf, true>},
    {"max", Type::bf16x2, extreme_halves<BHalf, true>},
    {"min", Type::s32, atomic_min<int32_t>},
    {"min", Type::s64, atomic_min<int64_t>},
    {"min", {}, atomic_min<uint64_t>},
    {"max", Type::s32, atomic_max<int32_t>},
    {"max", Type::s64, atomic_max<int64_t>},
    {"max", {}, atomic_max<uint64_t>},
    {"add", {}, [](Word old, Word b, Word) { return old + b; }},
    {"and", {}, [](Word old, Word b, Word) { return old & b; }},
    {"or", {}, [](Word old, Word b, Word) { return old | b; }},
    {"xor", {}, [](Word old, Word b, Word) { return old ^ b; }},
    {"exch", {}, [](Word, Word b, Word) { return b; }},
    {"cas", {}, [](Word old, Word b, Word c) { return old == b ? c : old; }},
    {"inc", {}, [](Word old, Word b, Word) { return old >= b ? 0 : old + 1; }},
    {"dec", {}, [](Word old, Word b, Word) { return old == 0 || old > b ? b : old - 1; }},
};

/// Updates memory and replaces `b` with the old value. Returns whether memory changed.
template <class T>
bool update_atomically(std::byte* memory, bool contended, Update update, Word& b, Word c) {
  const std::atomic_ref word(*reinterpret_cast<T*>(memory));
  const T operand = b;
  T old = word.load(std::memory_order_acquire);
  T next = update(old, operand, c);
  if (!contended) word.store(next, std::memory_order_relaxed);
  while (contended && next != old && !word.compare_exchange_weak(old, next)) {
    next = update(old, operand, c);
  }
  b = old;
  return next != old;
}

auto updater_of(uint32_t bytes) {
  if (bytes == 2) return update_atomically<uint16_t>;
  return bytes == 4 ? update_atomically<uint32_t> : update_atomically<uint64_t>;
}

void update_segment(Block& block, const MemoryRequest& request, const Segment& segment,
                    WarpOf<Word>& b, const WarpOf<Word>& c) {
  const Region& region = *segment.region;
  if (region.space != Space::global && region.space != Space::shared) {
    throw block.fault(request.instruction, request.thread(lowest(segment.lanes)),
                      "an atomic operation outside global and shared memory");
  }
  const bool global = region.space == Space::global;
  const auto& atomic = request.instruction.get<Atomic>();
  const Update update = global ? atomic.in_global : atomic.in_shared;
  const auto sized = updater_of(request.bytes);
  for (const uint32_t lane : Bits(segment.lanes)) {
    if (block.observer) block.observer->before_atomic(request, segment, lane);
    const Word operand = b[lane];
    std::byte* memory = region.host + (request.addresses[lane] - region.start);
    const bool has_changed = sized(memory, global, update, b[lane], c[lane]);
    (has_changed ? block.progressed : block.polled) = true;
    block.polled_globally |= global && !has_changed;
    if (!block.observer) continue;
    block.observer->after_atomic(request, segment, lane,
                                 {update, b[lane], operand, c[lane], has_changed});
  }
}

void run_atomic(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  WarpOf<Word> b;
  WarpOf<Word> c;
  for (const uint32_t warp : lanes.warps()) {
    const MemoryRequest request =
        request_at(block, instruction, instruction.input(0), warp, lanes[warp]);
    block.registers.get_warp(instruction.input(1), warp, b);
    block.registers.get_warp(instruction.input(2), warp, c);
    for (uint32_t left = lanes[warp]; left != 0;) {
      const Segment segment = next_segment(block, request, left, "atomic update");
      if (segment.lanes != 0) update_segment(block, request, segment, b, c);
    }
    block.registers.set_warp(instruction.output(), warp, lanes[warp], b);
  }
}

const AtomicOperation& take_operation(Decoder& d, Type type) {
  for (const AtomicOperation& operation : atomic_operations) {
    if (operation.suits(type) && d.take(operation.name)) return operation;
  }
  throw d.refusal();
}

/// Exchanges 16 bytes. The inputs are the address, the new value and, if it compares, the old one.
void exchange_wide(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  using Pair = std::array<Word, 2>;
  lanes.for_each([&](uint32_t thread) {
    const uint32_t lane = thread % warp_size;
    const MemoryRequest request =
        request_at(block, instruction, instruction.input(0), thread / warp_size, lane_bit[lane]);
    const auto pair_at = [&](size_t index) {
      return Pair{block.registers.get(instruction.input(index), thread),
                  block.registers.get(instruction.input(index + 1), thread)};
    };
    const std::scoped_lock lock(block.grid.wide_atomic_mutex);
    WarpBytes data;
    read_lanes(block, request, data);
    Pair old;
    std::memcpy(old.data(), &data[lane * sizeof old], sizeof old);
    const Pair given = pair_at(1);
    if (given != old && (instruction.inputs().size() == 3 || old == pair_at(3))) {
      std::memcpy(&data[lane * sizeof given], given.data(), sizeof given);
      write_lanes(block, request, data);
    }
    for (size_t half = 0; half < 2; ++half)
      block.registers.set(instruction.output(half), thread, old[half]);
  });
}

void decode_wide_exchange(Decoder& d) {
  d.require_target(90);
  const auto compares = d.take_any({"exch", "cas"});
  d.require(compares.has_value());
  const Address address = d.address(1, d.take_space());
  Access access = access_at(d, address, Type::b64, 2);
  take_ordering(d, access);
  take_cache_hints(d, 3);
  access.kind = Access::Kind::load;
  access.order = compares == 1 ? Access::Ordering::compare_and_swap : Access::Ordering::exchange;
  std::vector<Operand> inputs{address.base};
  for (size_t index = 2 + *compares; index >= 2; --index) {
    for (const Operand half : d.sources(d.operand(index), Type::b64, 2)) inputs.push_back(half);
  }
  const std::vector<Operand> old = d.temporaries(Type::b64, 2);
  d.emit(exchange_wide, old, inputs).access = access;
  d.program().communicates = true;
  d.assign_all(d.operand(0), Type::b64, old);
}

/// Each element of a vector is updated atomically by itself.
void decode_atomic(Decoder& d) {
  const size_t first = d.opcode() == "atom" ? 1 : 0;
  const Type type = d.take_type();
  if (type == Type::b128 && first == 1) return decode_wide_exchange(d);
  d.require(size_of(type) >= 2 && size_of(type) <= 8);
  const bool is_async = first == 0 && take_async_completion(d);
  const auto vector = d.take_any({"v2", "v4", "v8"});
  const uint32_t count = vector ? 2 << *vector : 1;
  d.take("noftz");
  const AtomicOperation& operation = take_operation(d, type);
  const bool swaps = operation.name == "cas";
  const Address address = d.address(first, d.take_space());
  if (vector) {
    d.require_target(90);
    emit_alignment_check(d, address, count * size_of(type));
  }
  Access access = access_at(d, address, type);
  take_ordering(d, access);
  take_cache_hints(d, first + 2);
  access.order = swaps ? Access::Ordering::compare_and_swap : Access::Ordering::atomic;
  if (operation.name == "exch") access.order = Access::Ordering::exchange;
  const bool loops_in_shared =
      access.order == Access::Ordering::atomic && (size_of(type) == 8 || !is_integer(type));
  const Atomic atomic{operation.in_global, operation.in_shared, loops_in_shared};
  std::vector<Operand> old;
  for (const Operand b : d.sources(d.operand(first + 1), type, count)) {
    const Operand c = swaps ? d.source(first + 2, type) : b;
    old.push_back(emit_atomic(d, address.base, access, atomic, b, c));
    access.offset += access.element;
  }
  if (first == 1) d.assign_all(d.operand(0), type, old);
  if (is_async) emit_completion(d, d.address(2, address.space), size_of(type));
}

void run_fence(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (block.observer) block.observer->on_fence(lanes, instruction.get<Fence>());
}

void run_proxy_fence(Block& block, const Instruction& /*instruction*/, const LaneSet& lanes) {
  if (block.observer) block.observer->on_proxy_fence(lanes);
}

/// Only the order between the proxies in shared memory is checked, so the rest do nothing.
void decode_proxy_fence(Decoder& d) {
  if (d.take("alias")) return;
  d.require_target(90);
  d.take_any({"cta", "cluster", "gpu", "sys"});
  if (d.take("tensormap::generic")) {
    if (d.operand_count() > 0) d.operand(1);
    return;
  }
  d.require(d.take_any({"async", "async::generic"}).has_value());
  if (d.take_space() != Space::global) d.emit(run_proxy_fence, {}, {});
}

void decode_fence(Decoder& d) {
  const auto half = d.take_any({"acquire", "release", "sc", "acq_rel"});
  d.take_prefixed("sync_restrict::");
  if (d.take("proxy")) return decode_proxy_fence(d);
  // Arriving at the cluster's barrier always releases here, which is all that this one is for.
  if (d.take("mbarrier_init")) return d.require(d.take("cluster"));
  const auto level = d.take_any({"cta", "gl", "gpu", "sys", "cluster"});
  d.require(level.has_value());
  const Scope scope = level == 0 ? Scope::block : Scope::device;
  d.emit(run_fence, {}, {}).details =
      Fence{half == 0 ? Scope::none : scope, half == 1 ? Scope::none : scope};
  d.program().has_block_scope |= scope == Scope::block;
  d.program().has_system_scope |= level == 3;
  d.program().has_fence = true;
}

}  // namespace

Operand emit_atomic(Decoder& d, Operand base, const Access& access, Atomic atomic, Operand b,
                    Operand c) {
  const Operand old = d.temporary(integer_type(access.element));
  Instruction& instruction = d.emit(run_atomic, {&old, 1}, std::array{base, b, c});
  instruction.access = access;
  instruction.access.kind = Access::Kind::atomic;
  instruction.details = atomic;
  d.program().communicates = true;
  return old;
}

std::optional<Atomic> find_atomic(std::string_view name, Type type) {
  if (size_of(type) < 2 || size_of(type) > sizeof(Word)) return std::nullopt;
  for (const AtomicOperation& operation : atomic_operations) {
    if (operation.name == name && operation.suits(type)) {
      return Atomic{operation.in_global, operation.in_shared};
    }
  }
  return std::nullopt;
}

void update_memory(std::byte* memory, uint32_t bytes, Update update, uint64_t operand) {
  updater_of(bytes)(memory, true, update, operand, operand);
}

Rules atomic_rules() {
  static constexpr Rule rules[] = {{"atom", decode_atomic},
                                   {"red", decode_atomic},
                                   {"fence", decode_fence},
                                   {"membar", decode_fence}};
  return rules;
}

}  // namespace kerndock::ptx
