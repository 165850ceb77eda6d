// cp.async.bulk and cp.reduce.async.bulk, with and without a tensor map. A copy is cut into runs of
// consecutive bytes, which are moved at once. Its mbarrier, if it has one, then counts the bytes.
//
// With a tensor map, the copy moves a *box* of a tensor. In shared memory the box's rows lie one
// after another, and with a swizzle each takes the swizzle's whole width. A load fills in what lies
// outside the tensor. A store skips it, but only by whole chunks of 16 bytes: as on a GPU, it
// writes all of the chunk in which a row of the tensor ends.

#include <algorithm>
#include <cstring>

#include "ptx/hopper/hopper.hpp"
#include "ptx/isa/accesses.hpp"
#include "ptx/isa/common.hpp"
#include "ptx/link/windows.hpp"
#include "ptx/run/mbarrier.hpp"
#include "ptx/run/memory_request.hpp"
#include "ptx/tensor_map.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t chunk_bytes = 16;
/// What a GPU puts into each 16 bits of a NaN that it fills in.
constexpr uint16_t nan_filling = 0x7ff7;

/// The details of a bulk copy. Its inputs are generic addresses and counts, as BulkInput lists.
struct BulkForm {
  uint32_t rank = 0;  // of its tensor map, or zero without one
  bool to_shared = false;
  bool multicasts = false;
  std::string_view reduction;
  Type type = Type::b8;  // of a reduction without a tensor map
};

/// The tensor map stands for whichever end is in global memory. The size or the coordinates follow.
enum BulkInput : size_t { destination, origin, mbarrier_address, block_mask, first_number };

/// One thread's execution of a bulk copy.
class BulkMover {
 public:
  BulkMover(Block& block, const Instruction& instruction, uint32_t thread)
      : block_(block),
        instruction_(instruction),
        form_(instruction.get<BulkForm>()),
        thread_(thread),
        type_(form_.type) {}

  void run() {
    if (form_.rank > 0 && !read_map()) return;
    if (!form_.multicasts) return copy(input(destination), input(mbarrier_address));
    for (const uint32_t rank : Bits(input(block_mask) & 0xffff)) {
      const uint64_t start = shared_window + (uint64_t{rank + 1} << cluster_rank_shift);
      copy(start + (input(destination) & shared_offset_mask),
           start + (input(mbarrier_address) & shared_offset_mask));
    }
  }

 private:
  uint64_t input(size_t index) const {
    return block_.registers.get(instruction_.input(index), thread_);
  }

  Fault fault(std::string_view problem,
              Fault::Cause cause = Fault::Cause::illegal_instruction) const {
    return block_.fault(instruction_, thread_, problem, cause);
  }

  void require_aligned(uint64_t address, uint32_t bytes, std::string_view what) const {
    if (address % bytes == 0) return;
    throw fault(fmt::format("misaligned bulk copy: {} at {} needs a multiple of {} bytes", what,
                            block_.regions.describe(address, 0), bytes),
                Fault::Cause::misaligned_address);
  }

  /// Returns no region if the observer has skipped an invalid access.
  RegionOffset locate(uint64_t address, uint32_t bytes, std::string_view action) const {
    Region* region = find_range(block_, instruction_, thread_, address, bytes, action);
    return {region, region != nullptr ? address - region->start : 0};
  }

  bool read_map() {
    const uint64_t address = input(form_.to_shared ? origin : destination);
    require_aligned(address, 64, "its tensor map");
    const RegionOffset place = locate(address, sizeof map_, "read of a tensor map");
    if (place.region == nullptr) return false;
    std::memcpy(&map_, place.host(), sizeof map_);
    if (const std::string problem = map_.problem(); !problem.empty()) {
      throw fault("a bulk copy's tensor map is not valid: " + problem);
    }
    if (map_.rank() != form_.rank) {
      throw fault(fmt::format("a bulk copy gives {} coordinates for a tensor map of rank {}",
                              form_.rank, map_.rank()));
    }
    type_ = map_.element_type();
    return true;
  }

  void copy(uint64_t to, uint64_t mbarrier) {
    runs_.clear();
    const uint32_t bytes =
        form_.rank > 0 ? list_box(form_.to_shared ? to : input(origin)) : list_range(to);
    for (const BulkRun& run : runs_) move(run);
    BulkCopy done{instruction_, thread_, runs_, !form_.reduction.empty()};
    if (form_.to_shared) {
      require_aligned(mbarrier, 8, "its mbarrier");
      done.mbarrier = locate(mbarrier, 8, "update of an mbarrier");
      if (done.mbarrier.region == nullptr) return;
      done.has_completed_phase = count_bytes(done.mbarrier, bytes);
    }
    block_.progressed = true;
    if (block_.observer) block_.observer->on_bulk_copy(done);
  }

  bool count_bytes(RegionOffset mbarrier, uint32_t bytes) const {
    if (mbarrier.region->space != Space::shared)
      throw fault("a bulk copy's mbarrier is not in shared memory");
    uint64_t word = 0;
    std::memcpy(&word, mbarrier.host(), sizeof word);
    Mbarrier state = Mbarrier::from(word);
    const bool parity = state.parity;
    state.update(0, -static_cast<int32_t>(bytes));
    word = state.word();
    std::memcpy(mbarrier.host(), &word, sizeof word);
    return state.parity != parity;
  }

  /// This and `list_box` list the runs, and return the bytes that the mbarrier is to count.
  uint32_t list_range(uint64_t to) {
    const auto bytes = static_cast<uint32_t>(input(first_number));
    if (bytes % chunk_bytes != 0) {
      throw fault(fmt::format("a bulk copy of {} bytes: the size must be a multiple of 16", bytes));
    }
    require_aligned(input(origin), chunk_bytes, "its source");
    require_aligned(to, chunk_bytes, "its destination");
    if (bytes == 0) return 0;
    const BulkRun run{locate(input(origin), bytes, "read"), locate(to, bytes, "write"), bytes};
    if (run.from.region != nullptr && run.to.region != nullptr) runs_.push_back(run);
    return bytes;
  }

  int64_t coordinate(uint32_t axis) const {
    return static_cast<int32_t>(input(first_number + axis));
  }
  int64_t extent(uint32_t axis) const { return int64_t{map_.extents[axis] - 1} + 1; }
  uint32_t box_extent(uint32_t axis) const { return (map_.box[axis] - 1) / map_.steps[axis] + 1; }

  uint32_t list_box(uint64_t shared) {
    require_aligned(shared, 128, "its box in shared memory");
    if (coordinate(0) * size_of(type_) % chunk_bytes != 0) {
      throw fault(
          fmt::format("a bulk copy's box starts at element {} of a row, which is no multiple "
                      "of 16 bytes",
                      coordinate(0)));
    }
    uint64_t rows = 1;
    for (uint32_t axis = 0; axis < form_.rank; ++axis) {
      if (axis > 0) rows *= box_extent(axis);
      if (!form_.to_shared && coordinate(axis) < 0) {
        throw fault("a bulk store's box starts at a negative coordinate");
      }
    }
    const uint32_t row_bytes = map_.box[0] * size_of(type_);
    const uint32_t pitch = std::max(row_bytes, map_.swizzle_bytes());
    const auto span = static_cast<uint32_t>(
        std::min<uint64_t>((rows - 1) * pitch + row_bytes, shared_offset_mask));
    if (locate(shared, span, form_.to_shared ? "write" : "read").region != nullptr) {
      for (uint32_t row = 0; row < rows; ++row) list_row(shared + row * pitch, row_start(row));
    }
    return static_cast<uint32_t>(rows * row_bytes);
  }

  /// Returns the address of the tensor's row that a row of the box lies in, if there is one.
  std::optional<uint64_t> row_start(uint32_t row) const {
    uint64_t address = map_.address;
    for (uint32_t axis = 1; axis < form_.rank; row /= box_extent(axis), ++axis) {
      const int64_t index = coordinate(axis) + row % box_extent(axis) * map_.steps[axis];
      if (index < 0 || index >= extent(axis)) return std::nullopt;
      address += index * map_.strides[axis - 1];
    }
    return address;
  }

  void list_row(uint64_t shared, std::optional<uint64_t> row) {
    const int64_t size = size_of(type_);
    for (uint32_t byte = 0; byte < map_.box[0] * size; byte += chunk_bytes) {
      const int64_t start = coordinate(0) * size + byte;
      auto inside = static_cast<uint32_t>(
          row && start >= 0 ? std::clamp<int64_t>(extent(0) * size - start, 0, chunk_bytes) : 0);
      if (inside > 0 && !form_.to_shared) inside = chunk_bytes;
      const RegionOffset in_box = locate(
          shared_window + swizzled(static_cast<uint32_t>(shared + byte), map_.swizzle_bytes()),
          chunk_bytes, form_.to_shared ? "write" : "read");
      if (in_box.region == nullptr) continue;
      const RegionOffset in_tensor =
          inside > 0 ? locate(*row + start, inside, form_.to_shared ? "read" : "write")
                     : RegionOffset();
      const uint32_t moved = in_tensor.region != nullptr ? inside : 0;
      if (moved > 0) {
        runs_.push_back(form_.to_shared ? BulkRun{in_tensor, in_box, moved}
                                        : BulkRun{in_box, in_tensor, moved});
      }
      if (form_.to_shared && moved < chunk_bytes) {
        runs_.push_back({{}, {in_box.region, in_box.offset + moved}, chunk_bytes - moved});
      }
    }
  }

  void move(const BulkRun& run) const {
    std::byte* const to = run.to.host();
    if (run.from.region == nullptr) {
      std::memset(to, 0, run.bytes);
      for (uint32_t byte = 0; map_.fills_with_nan != 0 && byte < run.bytes; byte += 2) {
        std::memcpy(to + byte, &nan_filling, 2);
      }
    } else if (!form_.reduction.empty()) {
      reduce(run);
    } else {
      std::memmove(to, run.from.host(), run.bytes);
      if (type_ == Type::tf32 && form_.to_shared) round_to_tf32(to, run.bytes);
    }
  }

  static void round_to_tf32(std::byte* floats, uint32_t bytes) {
    for (uint32_t byte = 0; byte < bytes; byte += 4) {
      uint32_t bits = 0;
      std::memcpy(&bits, floats + byte, 4);
      if ((bits & 0x7fffffff) > 0x7f800000) bits = 0x7fffe000;
      bits = (bits + 0xfff + (bits >> 13 & 1)) & 0xffffe000;
      std::memcpy(floats + byte, &bits, 4);
    }
  }

  void reduce(const BulkRun& run) const {
    const std::optional<Atomic> atomic =
        find_atomic(form_.reduction, type_ == Type::tf32 ? Type::f32 : type_);
    if (!atomic) {
      throw fault(
          fmt::format("a bulk copy cannot reduce by {} in {}", form_.reduction, name_of(type_)));
    }
    // Unlike `atom`, a bulk sum keeps subnormal floats unless its tensor map says otherwise.
    const Update update = map_.flushes_subnormals() ? atomic->in_global : atomic->in_shared;
    const uint32_t size = size_of(type_);
    for (uint32_t byte = 0; byte < run.bytes; byte += size) {
      uint64_t operand = 0;
      std::memcpy(&operand, run.from.host() + byte, size);
      update_memory(run.to.host() + byte, size, update, operand);
    }
  }

  Block& block_;
  const Instruction& instruction_;
  const BulkForm& form_;
  uint32_t thread_;
  Type type_;
  TensorMap map_;
  std::vector<BulkRun> runs_;
};

/// A whole warp commonly starts one and the same store, which then counts as its first lane's.
void copy_in_bulk(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  const auto& form = instruction.get<BulkForm>();
  const bool may_repeat = !form.to_shared && form.reduction.empty();
  std::optional<uint32_t> previous;
  lanes.for_each([&](uint32_t thread) {
    const auto is_unchanged = [&](Operand input) {
      return block.registers.get(input, thread) == block.registers.get(input, *previous);
    };
    if (may_repeat && previous && *previous / warp_size == thread / warp_size &&
        std::ranges::all_of(instruction.inputs(), is_unchanged)) {
      return;
    }
    BulkMover(block, instruction, thread).run();
    previous = thread;
  });
}

/// Returns the generic address in an operand's brackets, without the coordinates that may follow.
Operand generic_address(Decoder& d, size_t index, Space space) {
  ParsedOperand parsed = d.operand(index);
  parsed.items.clear();
  const Address address = d.address(parsed, space);
  const Type type = address.base.kind == ValueKind::wide ? Type::u64 : Type::u32;
  const Operand sum = add(d, address.base, d.constant(type, address.offset));
  if (window_of(address.space) == 0) return sum;
  const Operand offset =
      d.resize(d.resize(sum, type, ValueKind::narrow), Type::u32, ValueKind::wide);
  return add(d, offset, d.constant(Type::u64, window_of(address.space)));
}

BulkForm take_bulk_form(Decoder& d) {
  BulkForm form;
  if (d.take("tensor")) {
    const auto last_axis = d.take_any({"1d", "2d", "3d", "4d", "5d"});
    if (d.take_prefixed("im2col")) throw d.refusal("its tensor maps are tiled, and have no im2col");
    d.require(last_axis.has_value());
    d.take("tile");
    form.rank = *last_axis + 1;
  }
  if (d.take("reduce")) {
    const std::initializer_list<std::string_view> names{"add", "min", "max", "inc",
                                                        "dec", "and", "or",  "xor"};
    const auto which = d.take_any(names);
    d.require(which.has_value());
    form.reduction = names.begin()[*which];
    d.take("noftz");
    if (form.rank == 0) form.type = d.take_type();
  }
  form.multicasts = d.take("multicast::cluster");
  return form;
}

}  // namespace

void decode_bulk_copy(Decoder& d) {
  d.require_target(90);
  if (d.has("wait_group")) d.take("read");
  if (decode_group(d, AsyncKind::bulk_copy)) return;
  if (d.take("prefetch")) return decode_advice(d);
  BulkForm form = take_bulk_form(d);
  const Space to = d.take_space();
  const Space from = d.take_space();
  form.to_shared = to == Space::shared;
  d.require(form.to_shared ? d.take("mbarrier::complete_tx::bytes") && from != Space::generic
                           : d.take("bulk_group") && to == Space::global && from == Space::shared);
  size_t next = form.rank > 0 ? 2 : 3;
  std::vector<Operand> inputs{generic_address(d, 0, to), generic_address(d, 1, from)};
  inputs.push_back(form.to_shared ? generic_address(d, next++, Space::shared) : d.u32(0));
  inputs.push_back(form.multicasts ? d.source(next++, Type::u16) : d.u32(0));
  if (d.take("L2::cache_hint")) d.operand(next);
  if (form.rank == 0) inputs.push_back(d.source(2, Type::u32));
  for (const ParsedOperand& coordinate : d.operand(form.to_shared ? 1 : 0).items) {
    inputs.push_back(d.source(coordinate, Type::s32));
  }
  d.require(inputs.size() == first_number + std::max(form.rank, 1U));
  Instruction& instruction = d.emit(copy_in_bulk, {}, inputs);
  instruction.access = access_at(d, {}, Type::b8, chunk_bytes);
  instruction.access.kind = Access::Kind::builtin;
  instruction.details = form;
  d.program().uses_async_proxy = true;
  d.program().has_partial_barrier = true;
  d.program().uses_other_blocks |= form.multicasts;
}

}  // namespace kerndock::ptx
