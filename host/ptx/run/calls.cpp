#include "ptx/run/calls.hpp"

#include <algorithm>

#include "core/round_up.hpp"

namespace kerndock::ptx {
namespace {

constexpr size_t max_depth = 4096;
constexpr size_t max_stack_bytes = size_t{1} << 30;

const Code& find_callee(const Block& block, uint64_t pointer) {
  const Group& group = block.group();
  const Code* callee = group.pc->get<CallSite>().callee;
  if (callee) return *callee;
  const auto found = block.grid.program.by_address.find(pointer);
  if (found == block.grid.program.by_address.end()) {
    throw block.fault(*group.pc, group.lanes.first_thread(),
                      fmt::format("a call through {:#x}, which points to no function", pointer));
  }
  return *found->second;
}

/// Copies parameters between two frames' local memory.
void pass(Block& block, uint32_t to_base, const std::vector<Extent>& to, uint32_t from_base,
          const std::vector<Extent>& from) {
  const Lanes& lanes = block.group().lanes;
  for (size_t i = 0; i < std::min(to.size(), from.size()); ++i) {
    for (uint32_t at = 0; at < std::min(to[i].bytes, from[i].bytes); at += 4) {
      const uint32_t* source = block.registers.local_row(from_base + from[i].offset + at);
      uint32_t* target = block.registers.local_row(to_base + to[i].offset + at);
      for (const uint32_t warp : lanes.warps()) {
        WarpOf<uint32_t> words;
        std::copy_n(source + warp * warp_size, warp_size, words.begin());
        commit(target + warp * warp_size, words, lanes[warp]);
      }
    }
  }
}

Frame after(Frame base, const Frame& size) {
  for (size_t bank = 0; bank < base.slots.size(); ++bank) base.slots[bank] += size.slots[bank];
  base.local += size.local;
  return base;
}

}  // namespace

void enter_call(Block& block, uint64_t pointer) {
  Group& group = block.group();
  const Position caller = group;
  const Code& callee = find_callee(block, pointer);
  if (!callee.refusal.empty()) throw plugin_error("{}", callee.refusal);
  Frame base = after(caller.base, caller.code->frame);
  base.local = round_up(group.local_top, callee.local_alignment);
  const Frame top = after(base, callee.frame);
  if (group.callers.size() >= max_depth || block.registers.bytes_up_to(top) > max_stack_bytes) {
    throw block.fault(*caller.pc, group.lanes.first_thread(),
                      fmt::format("stack overflow after {} nested calls", group.callers.size()));
  }
  group.callers.push_back(caller);
  static_cast<Position&>(group) = {&callee, callee.instructions.data(), base};
  block.set_local_top(*caller.pc, top.local);
  pass(block, base.local, callee.parameters, caller.base.local,
       caller.pc->get<CallSite>().arguments);
}

void leave_call(Block& block) {
  Group& group = block.group();
  const Position caller = group.callers.back();
  pass(block, caller.base.local, caller.pc->get<CallSite>().results, group.base.local,
       group.code->results);
  group.local_top = group.base.local;
  group.callers.pop_back();
  static_cast<Position&>(group) = caller;
  ++group.pc;
  block.enter(group);
}

}  // namespace kerndock::ptx
