#include "ptx/profile/probes.hpp"

#include "inspection/access_cost.hpp"
#include "ptx/code/processor.hpp"
#include "ptx/isa/accesses.hpp"
#include "ptx/link/windows.hpp"
#include "ptx/run/memory_request.hpp"

namespace kerndock::ptx {
namespace {

using AccessKind = inspection::WarpAccess::Kind;

/// The details of a probe of an access.
struct ProbedAccess {
  AccessKind kind;
  uint32_t lanes;  // those that give an address
};

/// A probe keeps its number where an access has its site.
ProbeCounter& counter_of(Block& block, const Instruction& probe) {
  return block.probe_counters[probe.access.site];
}

void count_statements(Block& block, const Instruction& probe, const LaneSet& lanes) {
  uint32_t threads = 0;
  for (const uint32_t warp : lanes.warps()) threads += std::popcount(lanes[warp]);
  ProbeCounter& counter = counter_of(block, probe);
  counter.warps += std::popcount(lanes.warp_bits());
  counter.threads += threads;
}

void count_branch(Block& block, const Instruction& probe, const LaneSet& lanes) {
  const auto guard = block.registers.column<uint32_t>(probe.input(0));
  ProbeCounter& counter = counter_of(block, probe);
  counter.warps += std::popcount(lanes.warp_bits());
  for (const uint32_t warp : lanes.warps()) {
    const uint32_t taken = *guard[warp] & lanes[warp];
    counter.divergent_warps += taken != 0 && taken != lanes[warp] ? 1 : 0;
  }
}

void count_table_branch(Block& block, const Instruction& probe, const LaneSet& lanes) {
  ProbeCounter& counter = counter_of(block, probe);
  for (const uint32_t warp : lanes.warps()) {
    const uint32_t* indexes = block.registers.column<uint32_t>(probe.input(0))[warp];
    uint32_t differences = 0;
    for (const uint32_t lane : Bits(lanes[warp])) {
      differences |= indexes[lane] ^ indexes[lowest(lanes[warp])];
    }
    ++counter.warps;
    counter.divergent_warps += differences != 0 ? 1 : 0;
  }
}

void keep_sample(Block& block, const MemoryRequest& request, inspection::WarpAccess access,
                 inspection::Count cost, ProbeCounter::Traffic& traffic) {
  const uint32_t lane = lowest(access.lanes);
  const uint64_t address = request.addresses[lane];
  // The addresses of a buffer differ from run to run, and its offsets do not.
  const Region* region = block.regions.find(address, 1);
  const uint64_t start = (region != nullptr ? region->start : address) / 128 * 128;
  for (uint32_t other = 0; other < warp_size; ++other) {
    access.offsets[other] =
        (access.lanes & lane_bit[other]) != 0 ? access.offsets[other] - start : 0;
  }
  traffic.worst = {.access = access,
                   .cost = cost,
                   .place = block.regions.describe(address, request.instruction.access.element),
                   .thread = block.describe_thread(request.thread(lane))};
  traffic.worst_block = block.number;
}

/// Counts a request with any addresses, and notes its cost in `pattern`. Returns false if its lanes
/// are not all in global memory, or all in shared memory.
[[gnu::noinline]] bool count_request(Block& block, const Instruction& probe, uint32_t warp,
                                     uint32_t lanes, ProbeCounter::Pattern& pattern) {
  ProbeCounter& counter = counter_of(block, probe);
  const MemoryRequest request = request_at(block, probe, probe.input(0), warp, lanes);
  const AccessKind kind = probe.get<ProbedAccess>().kind;
  std::array<uint32_t, 2> lanes_in{};
  for (const uint32_t lane : Bits(lanes)) {
    const Space space = space_of(request.addresses[lane]);
    if (kind == AccessKind::atomic_loop && space != Space::shared) continue;
    if (space == Space::local) counter.local_bytes += request.bytes;
    if (space == Space::global || space == Space::shared) {
      lanes_in[space == Space::shared ? 1 : 0] |= lane_bit[lane];
    }
  }
  for (const bool is_shared : {false, true}) {
    const inspection::WarpAccess access{is_shared, kind, request.bytes, lanes_in[is_shared ? 1 : 0],
                                        request.addresses};
    if (access.lanes == 0) continue;
    pattern.is_shared = is_shared;
    pattern.cost = inspection::cost_of(access);
    ProbeCounter::Traffic& traffic = counter.traffic[is_shared ? 1 : 0];
    ++traffic.requests;
    traffic.cost += pattern.cost;
    if (pattern.cost.excess() > (traffic.worst ? traffic.worst->cost.excess() : 0)) {
      keep_sample(block, request, access, pattern.cost, traffic);
    }
  }
  return lanes_in[0] == lanes || lanes_in[1] == lanes;
}

template <class Base>
void count_accesses(Block& block, const Instruction& probe, const LaneSet& lanes) {
  ProbeCounter& counter = counter_of(block, probe);
  const Access& access = probe.access;
  const uint32_t addressing = probe.get<ProbedAccess>().lanes;
  const auto bases = block.registers.column<Base>(probe.input(0));
  const uint64_t offset = offset_of(block, access);
  // Moving a request by whole sectors, or by whole banks, leaves its cost as it is.
  const uint64_t unit =
      access.space == Space::shared ? inspection::bank_bytes : inspection::sector_bytes;
  // The upper half of a generic address tells its state space.
  const uint64_t significant = (unit - 1) | (access.space == Space::generic ? 0 - window_bytes : 0);
  if (counter.patterns.empty()) counter.patterns.resize(block.grid.launch.block.count() / 32 + 1);
  for (const uint32_t warp : lanes.warps()) {
    const uint32_t active = lanes[warp] & addressing;
    if (active == 0) continue;
    const Base* own = bases[warp];
    const Base first = own[lowest(active)];
    ProbeCounter::Pattern& pattern = counter.patterns[warp];
    Base differences = 0;
    for (uint32_t lane = 0; lane < warp_size; ++lane) {
      const Base expected = first + static_cast<int32_t>(pattern.distances[lane]);
      differences |= (own[lane] ^ expected) & (0 - Base{(active & lane_bit[lane]) != 0});
    }
    const uint64_t alignment = (first + offset) & significant;
    if (differences == 0 && pattern.lanes == active && pattern.alignment == alignment) {
      ProbeCounter::Traffic& traffic = counter.traffic[pattern.is_shared ? 1 : 0];
      ++traffic.requests;
      traffic.cost += pattern.cost;
      continue;
    }
    pattern.lanes = count_request(block, probe, warp, active, pattern) ? active : 0;
    pattern.alignment = alignment;
    for (uint32_t lane = 0; lane < warp_size; ++lane) pattern.distances[lane] = own[lane] - first;
  }
}

void count_fixed_accesses(Block& block, const Instruction& probe, const LaneSet& lanes) {
  ProbeCounter& counter = counter_of(block, probe);
  inspection::Count& total = counter.traffic[1].cost;
  if (counter.fixed && counter.fixed->first == lanes) return void(total += counter.fixed->second);
  const inspection::Count before = total;
  count_accesses<uint32_t>(block, probe, lanes);
  counter.fixed = {lanes, {total.actual - before.actual, total.ideal - before.ideal}};
}

void count_local_accesses(Block& block, const Instruction& probe, const LaneSet& lanes) {
  for (const uint32_t warp : lanes.warps()) {
    counter_of(block, probe).local_bytes += std::popcount(lanes[warp]) * probe.access.bytes();
  }
}

Instruction make_probe(Program& program, Probe::Kind kind, Handler handler,
                       const Instruction& watched, Operand input) {
  Instruction probe{.handler = handler, .operands = {input}, .location = watched.location};
  probe.access.site = program.probes.size();
  program.probes.push_back({kind, {watched.location}});
  return probe;
}

Handler access_counter(const Access& access, Operand base) {
  if (access.space == Space::local) return for_this_processor<count_local_accesses>();
  if (base.kind == ValueKind::wide) return for_this_processor<count_accesses<uint64_t>, true>();
  if (access.is_fixed) return for_this_processor<count_fixed_accesses>();
  return for_this_processor<count_accesses<uint32_t>, true>();
}

Instruction probe_access(Program& program, const Instruction& watched) {
  const bool is_store = watched.access.kind == Access::Kind::store;
  const bool moves_tiles = watched.flow == Flow::collective;
  const Operand base = watched.input(moves_tiles ? 1 : 0);
  Instruction probe = make_probe(program, is_store ? Probe::Kind::store : Probe::Kind::load,
                                 nullptr, watched, base);
  const uint32_t number = probe.access.site;
  probe.access = watched.access;
  probe.access.kind = Access::Kind::none;
  probe.access.site = number;
  probe.access.is_fixed &= !moves_tiles;
  probe.handler = access_counter(probe.access, base);
  probe.is_guarded = watched.is_guarded;
  probe.guard = watched.guard;
  probe.guard_negated = watched.guard_negated;
  const size_t tiles = watched.output_count;  // Eight lanes give the rows of each.
  AccessKind kind = is_store ? AccessKind::store : AccessKind::load;
  if (moves_tiles) kind = AccessKind::tile_load;
  if (watched.access.kind == Access::Kind::atomic) kind = AccessKind::atomic_loop;
  probe.details = ProbedAccess{kind, moves_tiles ? all_lanes >> (32 - 8 * tiles) : all_lanes};
  return probe;
}

/// Nsight Compute's metrics leave out the half of `cp.async` that is in shared memory. They count
/// an atomic only if the assembler makes a loop of it, which loads.
bool is_counted(const Instruction& instruction) {
  const Access& access = instruction.access;
  if (access.is_mbarrier || access.is_async) return false;
  if (access.kind != Access::Kind::atomic) {
    return access.kind == Access::Kind::load || access.kind == Access::Kind::store;
  }
  return access.space != Space::global && instruction.get<Atomic>().loops_in_shared;
}

std::optional<Instruction> probe_for(Program& program, const Instruction& watched) {
  if (watched.flow == Flow::branch_table) {
    return make_probe(program, Probe::Kind::branch, count_table_branch, watched, watched.input(0));
  }
  const bool leaves =
      watched.flow == Flow::branch || watched.flow == Flow::exit || watched.flow == Flow::ret;
  if (leaves && watched.is_guarded) {
    return make_probe(program, Probe::Kind::branch, for_this_processor<count_branch>(), watched,
                      watched.guard);
  }
  if (!is_counted(watched) || program.statements[watched.statement].uses_parameters_or_constants) {
    return std::nullopt;
  }
  return probe_access(program, watched);
}

}  // namespace

uint32_t add_statement_probe(Program& program, std::vector<Instruction>& instructions) {
  Instruction& probe = instructions.emplace_back();
  probe.handler = for_this_processor<count_statements>();
  // The sanitizer would take an instruction without operands for a trap.
  probe.operands = {operand_of(UniformSlot::block_x)};
  probe.access.site = program.probes.size();
  program.probes.emplace_back();
  return probe.access.site;
}

void add_access_and_branch_probes(Program& program, DecodedFunction& code) {
  std::vector<Instruction> probed;
  std::vector<uint32_t> moved_to;
  for (Instruction& instruction : code.instructions) {
    moved_to.push_back(probed.size());
    if (auto probe = probe_for(program, instruction)) probed.push_back(*std::move(probe));
    probed.push_back(std::move(instruction));
  }
  for (Instruction& instruction : probed) {
    for (uint32_t& target : instruction.targets) target = moved_to[target];
  }
  code.instructions = std::move(probed);
}

bool uses_what_others_write(const DecodedFunction& code, uint32_t registers) {
  std::vector<bool> is_read(registers);
  for (const Instruction& instruction : code.instructions) {
    for (const Operand input : instruction.inputs()) {
      if (input.is_register()) is_read[input.slot] = true;
    }
  }
  return std::ranges::any_of(code.instructions, [&](const Instruction& instruction) {
    return instruction.access.is_strong() && instruction.access.space != Space::shared &&
           std::ranges::any_of(instruction.outputs(),
                               [&](Operand output) { return is_read[output.slot]; });
  });
}

}  // namespace kerndock::ptx
