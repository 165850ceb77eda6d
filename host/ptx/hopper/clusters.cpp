// A block's place in its cluster, the addresses of its neighbours' memory, and their barrier.

#include "ptx/hopper/hopper.hpp"
#include "ptx/isa/common.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/lane_op.hpp"
#include "ptx/link/windows.hpp"
#include "ptx/run/cluster.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto whole_clusters = [](uint32_t blocks, uint32_t extent) { return blocks / extent; };
constexpr auto within_cluster = [](uint32_t index, uint32_t extent) { return index % extent; };
constexpr auto is_given = [](uint32_t flag) { return flag != 0; };

/// A rank that no cluster has stays one, so that an access through it is refused.
constexpr auto mapped_to_rank = []<class T>(T address, uint32_t rank) -> T {
  const T tag = T{std::min(rank, 126U) + 1} << cluster_rank_shift;
  return (address & ~T{~shared_offset_mask}) | tag;
};

constexpr auto rank_of_address = [](uint32_t address, uint32_t own) {
  return address >> cluster_rank_shift == 0 ? own : (address >> cluster_rank_shift) - 1;
};

Operand along(UniformSlot x, size_t axis) {
  return operand_of(static_cast<UniformSlot>(static_cast<size_t>(x) + axis));
}

Operand index_in_cluster(Decoder& d, size_t axis) {
  return d.apply(scalar(within_cluster),
                 {along(UniformSlot::index_x, axis), along(UniformSlot::cluster_x, axis)});
}

Operand rank_in_cluster(Decoder& d) {
  Operand rank = index_in_cluster(d, 2);
  for (const size_t axis : {1, 0}) {
    rank = add(d, multiply_low(d, rank, along(UniformSlot::cluster_x, axis)),
               index_in_cluster(d, axis));
  }
  return rank;
}

void decode_map_address(Decoder& d) {
  d.require_target(90);
  d.take_space();
  const Type type = d.take_type();
  d.program().uses_other_blocks = true;
  d.assign(0, type,
           d.apply(scalar_for<uint32_t, uint64_t>(mapped_to_rank, type),
                   {d.source(1, type), d.source(2, Type::u32)}));
}

void decode_rank_of_address(Decoder& d) {
  d.require_target(90);
  d.take_space();
  const Type type = d.take_type();
  const Operand address = d.resize(d.source(1, type), type, ValueKind::narrow);
  d.assign(0, Type::u32, d.apply(scalar(rank_of_address), {address, rank_in_cluster(d)}));
}

void arrive_in_cluster(Block& block, const Instruction& /*instruction*/, const LaneSet& lanes) {
  block.cluster.arrive(block, lanes);
}

LaneSet pass_cluster_barrier(Block& block, const LaneSet& lanes) {
  return block.cluster.let_pass(block, lanes);
}

/// A kernel starts here only when those before it have ended, so there is nothing to wait for.
void decode_grid_dependency(Decoder& d) {
  d.require_target(90);
  d.require(d.take_any({"wait", "launch_dependents"}).has_value());
}

}  // namespace

std::optional<Operand> cluster_register(Decoder& d, std::string_view name) {
  d.require_target(90);
  if (name == "%cluster_ctarank") return rank_in_cluster(d);
  if (name == "%is_explicit_cluster") {
    return d.apply(scalar(is_given), {operand_of(UniformSlot::has_cluster)});
  }
  const auto extent = [](size_t axis) { return along(UniformSlot::cluster_x, axis); };
  if (name == "%cluster_nctarank")
    return multiply_low(d, multiply_low(d, extent(0), extent(1)), extent(2));
  const size_t axis = std::string_view("xyz").find(name.back());
  if (axis == std::string_view::npos) return std::nullopt;
  name.remove_suffix(1);
  if (name == "%cluster_ctaid.") return index_in_cluster(d, axis);
  if (name == "%cluster_nctaid.") return extent(axis);
  if (name != "%clusterid." && name != "%nclusterid.") return std::nullopt;
  const UniformSlot blocks = name == "%clusterid." ? UniformSlot::index_x : UniformSlot::grid_x;
  return d.apply(scalar(whole_clusters), {along(blocks, axis), extent(axis)});
}

void decode_cluster_barrier(Decoder& d) {
  d.require_target(90);
  d.take("aligned");
  d.take_any({"release", "relaxed", "acquire"});
  d.program().has_partial_barrier = true;
  if (d.take("arrive")) {
    d.emit(arrive_in_cluster, {}, {});
    return;
  }
  d.require(d.take("wait"));
  d.emit(Flow::wait).details = Wait{pass_cluster_barrier, "the cluster's barrier"};
}

Rules cluster_rules() {
  static constexpr Rule rules[] = {{"mapa", decode_map_address},
                                   {"getctarank", decode_rank_of_address},
                                   {"griddepcontrol", decode_grid_dependency}};
  return rules;
}

}  // namespace kerndock::ptx
