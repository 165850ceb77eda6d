// The basic blocks are put in reverse postorder, and then grouped by strongly connected component,
// which finds the loops. Taking a loop's header away and grouping the rest again finds the loops
// inside it. A loop with several backward branches gets one latch at its end that they all go to.

#include <algorithm>

#include "ptx/decode/passes.hpp"

namespace kerndock::ptx {
namespace {

constexpr uint32_t no_block = UINT32_MAX;
constexpr int max_loop_depth = 32;

/// A run of instructions that is entered only at its first. A latch has no instructions.
struct BasicBlock {
  uint32_t first = 0;
  uint32_t end = 0;
  uint32_t next = no_block;  // the node that it falls into
  std::vector<uint32_t> targets;
  std::vector<uint32_t> predecessors;

  std::vector<uint32_t> successors() const {
    std::vector<uint32_t> all = targets;
    if (next != no_block) all.push_back(next);
    std::ranges::sort(all);
    return all;
  }
};

/// Turns a branch to an `exit` into an `exit`. Threads would otherwise wait at the target, and keep
/// the block from running as one group.
void exit_without_branching(std::vector<Instruction>& instructions) {
  for (Instruction& instruction : instructions) {
    if (instruction.flow != Flow::branch) continue;
    const Instruction& target = instructions[instruction.targets[0]];
    if (target.flow != Flow::exit || target.is_guarded) continue;
    instruction.flow = Flow::exit;
    instruction.targets.clear();
  }
}

std::vector<BasicBlock> find_basic_blocks(const std::vector<Instruction>& instructions) {
  std::vector<uint32_t> node_at(instructions.size() + 1, no_block);
  node_at[0] = 0;
  for (size_t i = 0; i < instructions.size(); ++i) {
    for (const uint32_t target : instructions[i].targets) node_at[target] = 0;
    if (!instructions[i].targets.empty() || !instructions[i].falls_through()) node_at[i + 1] = 0;
  }
  std::vector<BasicBlock> nodes;
  for (uint32_t i = 0; i < instructions.size(); ++i) {
    if (node_at[i] != no_block) {
      node_at[i] = nodes.size();
      nodes.push_back({i});
    }
    nodes.back().end = i + 1;
  }
  for (BasicBlock& node : nodes) {
    const Instruction& last = instructions[node.end - 1];
    for (const uint32_t target : last.targets) node.targets.push_back(node_at[target]);
    if (last.falls_through()) node.next = node_at[node.end];
    if (last.flow == Flow::branch && !last.is_guarded) {
      node.next = node.targets[0];
      node.targets.clear();
      --node.end;
    }
  }
  return nodes;
}

/// Returns the reachable blocks in reverse postorder, and fills in their predecessors.
std::vector<uint32_t> reverse_postorder(std::vector<BasicBlock>& nodes) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(nodes.size());
  std::vector<std::pair<uint32_t, std::vector<uint32_t>>> path{{0, nodes[0].successors()}};
  seen[0] = true;
  while (!path.empty()) {
    auto& [node, left] = path.back();
    if (left.empty()) {
      order.push_back(node);
      path.pop_back();
      continue;
    }
    const uint32_t successor = left.back();
    left.pop_back();
    nodes[successor].predecessors.push_back(node);
    if (seen[successor]) continue;
    seen[successor] = true;
    path.emplace_back(successor, nodes[successor].successors());
  }
  std::ranges::reverse(order);
  return order;
}

/// Orders the blocks so that each loop is in one piece, ahead of all that follows it.
class LoopSorter {
 public:
  explicit LoopSorter(std::vector<BasicBlock>& nodes) : nodes_(nodes), owner_(nodes.size()) {}

  void place(const std::vector<uint32_t>& members, int depth) {
    for (const std::vector<uint32_t>& part : strong_components(members)) {
      order.push_back(part[0]);
      if (part.size() == 1) continue;
      if (depth < max_loop_depth) {
        place({part.begin() + 1, part.end()}, depth + 1);
      } else {
        order.insert(order.end(), part.begin() + 1, part.end());
      }
      add_latch(part);
    }
  }

  std::vector<uint32_t> order;

 private:
  /// Takes nodes in reverse postorder, and keeps that order within and among the components.
  std::vector<std::vector<uint32_t>> strong_components(const std::vector<uint32_t>& members) {
    const uint32_t unclaimed = ++last_owner_;
    for (const uint32_t node : members) owner_[node] = unclaimed;
    for (const uint32_t root : members) {
      if (owner_[root] != unclaimed) continue;
      owner_[root] = ++last_owner_;
      for (std::vector<uint32_t> waiting{root}; !waiting.empty();) {
        const uint32_t node = waiting.back();
        waiting.pop_back();
        for (const uint32_t before : nodes_[node].predecessors) {
          if (owner_[before] != unclaimed) continue;
          owner_[before] = last_owner_;
          waiting.push_back(before);
        }
      }
    }
    std::vector<std::vector<uint32_t>> components(last_owner_ - unclaimed);
    for (const uint32_t node : members) components[owner_[node] - unclaimed - 1].push_back(node);
    return components;
  }

  /// Sends all the backward branches of a loop through one latch. Threads that went back early
  /// would otherwise stay an iteration ahead of the others for the rest of the loop.
  void add_latch(const std::vector<uint32_t>& loop) {
    const uint32_t header = loop[0];
    const auto latch = static_cast<uint32_t>(nodes_.size());
    const auto goes_back = [&](uint32_t node) {
      return std::ranges::count(nodes_[node].successors(), header) != 0;
    };
    if (std::ranges::count_if(loop, goes_back) == 1 && goes_back(order.back())) return;
    for (const uint32_t node : loop) {
      std::ranges::replace(nodes_[node].targets, header, latch);
      if (nodes_[node].next == header) nodes_[node].next = latch;
    }
    nodes_.push_back({.next = header});
    order.push_back(latch);
  }

  std::vector<BasicBlock>& nodes_;
  std::vector<uint32_t> owner_;
  uint32_t last_owner_ = 0;
};

}  // namespace

void order_blocks(std::vector<Instruction>& instructions) {
  exit_without_branching(instructions);
  std::vector<BasicBlock> nodes = find_basic_blocks(instructions);
  LoopSorter sorter(nodes);
  sorter.place(reverse_postorder(nodes), 0);
  std::vector<Instruction> ordered;
  ordered.reserve(instructions.size());
  std::vector<uint32_t> start(nodes.size());
  for (size_t position = 0; position < sorter.order.size(); ++position) {
    BasicBlock& node = nodes[sorter.order[position]];
    const uint32_t following =
        position + 1 < sorter.order.size() ? sorter.order[position + 1] : no_block;
    start[sorter.order[position]] = ordered.size();
    for (uint32_t i = node.first; i < node.end; ++i) ordered.push_back(std::move(instructions[i]));
    if (!node.targets.empty()) {
      Instruction& last = ordered.back();
      if (last.flow == Flow::branch && node.targets[0] == following) {
        std::swap(node.targets[0], node.next);
        last.guard_negated = !last.guard_negated;
      }
      last.targets = node.targets;
    }
    if (node.next == no_block || node.next == following) continue;
    ordered.push_back({.flow = Flow::branch, .targets = {node.next}});
  }
  for (Instruction& instruction : ordered) {
    for (uint32_t& target : instruction.targets) target = start[target];
  }
  instructions = std::move(ordered);
}

}  // namespace kerndock::ptx
