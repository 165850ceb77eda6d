// How taints pass between registers and memory, and where they are reported.

#include "ptx/sanitize/value_tracker.hpp"

#include <cstring>

namespace kerndock::ptx {
namespace {

uint64_t bits_of_bytes(uint32_t bytes) { return UINT64_MAX >> (64 - 8 * bytes); }

/// A builtin reads and writes single values of any size.
uint32_t element_bytes(const MemoryRequest& request) {
  const Access& access = request.instruction.access;
  if (access.kind == Access::Kind::builtin) return request.bytes;
  return std::min<uint32_t>(access.element, request.bytes);
}

}  // namespace

void ValueTracker::start() {
  registers_.clear_all();
  steered_.clear();
  local_.clear();
  const size_t words = (block_.grid.program.kernel().frame.local + 3) / 4;
  local_.resize(words * block_.grid.launch.block.count());
}

void ValueTracker::report_use(const Instruction& instruction, uint32_t thread, OriginId origin,
                              std::string_view verb) {
  if (!reported_.insert(origin).second) return;
  Finding finding = state_.origin(origin).value();
  finding.message += fmt::format("; {} {} that value at {}", block_.describe_thread(thread), verb,
                                 block_.describe_location(block_.locate(instruction)));
  state_.add(std::move(finding));
}

void ValueTracker::check_use(const Instruction& instruction, Operand operand, const LaneSet& lanes,
                             std::string_view verb) {
  const LaneSet& tainted = registers_.lanes_of(operand);
  for (const uint32_t warp : Bits(tainted.warp_bits() & lanes.warp_bits())) {
    for (const uint32_t lane : Bits(tainted[warp] & lanes[warp])) {
      const uint32_t thread = warp * warp_size + lane;
      report_use(instruction, thread, registers_.get(operand, thread).origin, verb);
    }
  }
}

void ValueTracker::step(const Instruction& instruction, const LaneSet& lanes) {
  end_selections(instruction, lanes);
  if (instruction.access.kind == Access::Kind::product) {  // `follow_product` sees to the rest.
    check_use(instruction, instruction.input(0), lanes, "makes a descriptor of");
    if (instruction.input(2).kind == ValueKind::wide) {  // Otherwise A is in registers.
      check_use(instruction, instruction.input(2), lanes, "makes a descriptor of");
    }
    return instruction.handler(block_, instruction, lanes);
  }
  LaneSet tainted;
  for (const Operand input : instruction.inputs()) {
    const LaneSet& own = registers_.lanes_of(input);
    for (const uint32_t warp : Bits(own.warp_bits() & lanes.warp_bits())) {
      tainted.set(warp, tainted[warp] | (own[warp] & lanes[warp]));
    }
  }
  if (instruction.is_pure && !tainted.empty()) return step_pure(instruction, lanes, tainted);

  const Access::Kind kind = instruction.access.kind;
  std::vector<std::pair<uint32_t, OriginId>> spoiled;  // threads whose outputs are all undefined
  if (kind == Access::Kind::builtin) {
    for (const Operand input : instruction.inputs())
      check_use(instruction, input, tainted, "passes");
  } else if (kind != Access::Kind::none) {
    check_use(instruction, instruction.input(0), tainted, "makes an address of");
  } else {
    tainted.for_each([&](uint32_t thread) {
      for (const Operand input : instruction.inputs()) {
        const Taint taint = registers_.get(input, thread);
        if (taint.bits != 0) return void(spoiled.emplace_back(thread, taint.origin));
      }
    });
  }
  // An atomic's output may be one of its inputs, so `update` sees to it.
  if (kind != Access::Kind::atomic) {
    for (const Operand output : instruction.outputs()) registers_.clear(output, lanes);
  }
  instruction.handler(block_, instruction, lanes);
  for (const auto& [thread, origin] : spoiled) {
    for (const Operand output : instruction.outputs()) {
      registers_.set(output, thread,
                     {output.kind == ValueKind::predicate ? 1 : UINT64_MAX, origin});
    }
  }
}

void ValueTracker::before_control_flow(const Instruction& instruction, const LaneSet& lanes) {
  end_selections(instruction, lanes);
  if (instruction.flow != Flow::collective) {
    for (const Operand input : instruction.inputs()) {
      check_use(instruction, input, lanes, "branches on");
    }
    for (const Operand output : instruction.outputs()) registers_.clear(output, lanes);
    return;
  }
  check_use(instruction, instruction.input(0), lanes, "makes a mask of");
  const Operand value = instruction.input(1);
  registers_.clear(RegisterShadow::offered, lanes);
  if (instruction.access.kind == Access::Kind::load) {
    // The lanes beyond the last tile's give addresses that nothing reads.
    LaneSet readers;
    for (const uint32_t warp : lanes.warps()) {
      readers.set(warp, lanes[warp] & all_lanes >> (warp_size - 8 * instruction.output_count));
    }
    return check_use(instruction, value, readers, "makes an address of");
  }
  for (const uint32_t warp : Bits(tainted_warps(value) & lanes.warp_bits())) {
    for (const uint32_t lane : Bits(lanes[warp])) {
      const uint32_t thread = warp * warp_size + lane;
      registers_.set(RegisterShadow::offered, thread, registers_.get(value, thread));
    }
  }
}

OriginId ValueTracker::origin_of_read(const MemoryRequest& request, const Region& region,
                                      uint32_t lane, uint32_t skipped) {
  const Instruction& instruction = request.instruction;
  return origin_at(FindingKind::uninitialized, instruction, region.start, [&] {
    const bool updates = instruction.access.kind == Access::Kind::atomic;
    return fmt::format(
        "{} {} {}, which nothing has written", block_.describe_thread(request.thread(lane)),
        updates ? "atomically updates" : "reads",
        block_.regions.describe(request.addresses[lane] + skipped, instruction.access.element));
  });
}

/// Gives one lane's outputs the taints that `read` returns for its elements.
template <class Read>
void ValueTracker::load_lane(const MemoryRequest& request, const Region& region, uint32_t lane,
                             const Read& read) {
  const Instruction& instruction = request.instruction;
  const Access& access = instruction.access;
  const uint32_t element = element_bytes(request);
  const uint64_t offset = request.addresses[lane] - region.start;
  for (uint32_t skipped = 0; skipped < request.bytes; skipped += element) {
    Taint taint = read(offset + skipped, element);
    if (taint.bits == 0) continue;
    if (taint.origin == 0) taint.origin = origin_of_read(request, region, lane, skipped);
    if (access.kind == Access::Kind::builtin) {
      report_use(instruction, request.thread(lane), taint.origin, "prints");
    } else if (instruction.flow == Flow::collective) {
      std::memcpy(&tile_taints_[lane * request.bytes + skipped], &taint.bits, element);
      tile_origin_ = taint.origin;
    } else if (request.bytes == access.bytes()) {
      const bool has_undefined_sign = access.is_signed && taint.bits >> (8 * element - 1) != 0;
      if (has_undefined_sign) taint.bits |= ~bits_of_bytes(element);
      registers_.set(instruction.output(skipped / element), request.thread(lane), taint);
    }
  }
}

Taint ValueTracker::stored_taint(const MemoryRequest& request, uint32_t lane,
                                 uint32_t element) const {
  const Instruction& instruction = request.instruction;
  if (instruction.access.kind != Access::Kind::store) return {};
  return registers_.get(instruction.input(1 + element), request.thread(lane));
}

void ValueTracker::load(const MemoryRequest& request, const Segment& segment,
                        const Definedness& memory) {
  const Region& region = *segment.region;
  for (const uint32_t lane : Bits(segment.lanes)) {
    if (!memory.has_undefined(request.addresses[lane] - region.start, request.bytes)) continue;
    load_lane(request, region, lane,
              [&](uint64_t offset, uint32_t bytes) { return memory.read(offset, bytes); });
  }
}

void ValueTracker::store(const MemoryRequest& request, const Segment& segment,
                         Definedness& memory) {
  const uint32_t element = element_bytes(request);
  memory.note_store_of(request.bytes);
  check_not_steered(request, segment.lanes);
  for (const uint32_t lane : Bits(segment.lanes)) {
    const uint64_t offset = request.addresses[lane] - segment.region->start;
    memory.define(offset, request.bytes);
    for (uint32_t index = 0; block_.is_stepped && index * element < request.bytes; ++index) {
      const Taint taint = stored_taint(request, lane, index);
      if (taint.bits != 0) memory.write(offset + index * element, element, taint);
    }
  }
}

void ValueTracker::update(const MemoryRequest& request, const Region& region, uint32_t lane,
                          const AtomicOutcome& outcome, Definedness& memory) {
  const uint64_t offset = request.addresses[lane] - region.start;
  check_not_steered(request, lane_bit[lane]);
  if (!block_.is_stepped && !memory.has_undefined(offset, request.bytes)) return;
  const Instruction& instruction = request.instruction;
  const uint32_t thread = request.thread(lane);
  Taint old = memory.read(offset, request.bytes);
  if (old.bits != 0 && old.origin == 0) old.origin = origin_of_read(request, region, lane, 0);
  const std::array inputs{old, registers_.get(instruction.input(1), thread),
                          registers_.get(instruction.input(2), thread)};
  registers_.set(instruction.output(), thread, old);
  const auto* first = std::ranges::find_if(inputs, [](Taint taint) { return taint.bits != 0; });
  if (first == inputs.end()) return;
  memory.write(offset, request.bytes, {taint_of_update(outcome, inputs), first->origin});
}

void ValueTracker::load_local(const MemoryRequest& request, const Segment& segment) {
  for (const uint32_t lane : Bits(segment.lanes)) {
    load_lane(request, *segment.region, lane, [&](uint64_t offset, uint32_t bytes) {
      Taint taint;
      for (uint32_t done = 0; done < bytes; done += 4) {
        const LocalWord& word = local_word(offset + done, request.thread(lane));
        taint.bits |= uint64_t{~word.defined_bits >> offset % 4 * 8} << 8 * done;
        if (word.defined_bits != UINT32_MAX) taint.origin = word.origin;
      }
      taint.bits &= bits_of_bytes(bytes);
      return taint;
    });
  }
}

void ValueTracker::store_local(const MemoryRequest& request, const Segment& segment) {
  const uint32_t element = element_bytes(request);
  const auto part_bits = static_cast<uint32_t>(bits_of_bytes(std::min(element, 4U)));
  for (const uint32_t lane : Bits(segment.lanes)) {
    const uint64_t start = request.addresses[lane] - segment.region->start;
    for (uint32_t done = 0; done < request.bytes; done += std::min(element, 4U)) {
      const Taint taint = stored_taint(request, lane, done / element);
      const uint32_t undefined = taint.bits >> done % element * 8 & part_bits;
      const uint32_t shift = (start + done) % 4 * 8;
      LocalWord& word = local_word(start + done, request.thread(lane));
      word.defined_bits = (word.defined_bits | part_bits << shift) & ~(undefined << shift);
      if (undefined != 0) word.origin = taint.origin;
    }
  }
}

void ValueTracker::forget_local(uint32_t first, uint32_t end) {
  const size_t words = (end + 3) / 4;
  local_.resize(std::max<size_t>(local_.size(), words * block_.grid.launch.block.count()));
  for (uint32_t offset = (first + 3) / 4 * 4; offset < end; offset += 4) {
    block_.group().lanes.for_each([&](uint32_t thread) { local_word(offset, thread) = {}; });
  }
}

void ValueTracker::copy_local(uint32_t to, uint32_t from, uint32_t bytes) {
  for (uint32_t done = 0; done < bytes; done += 4) {
    block_.group().lanes.for_each(
        [&](uint32_t thread) { local_word(to + done, thread) = local_word(from + done, thread); });
  }
  if (to < from) taint_result(to, bytes);  // An argument goes to a higher frame.
}

}  // namespace kerndock::ptx
