// The part of BlockSanitizer that checks clusters, bulk copies and the products of warpgroups.

#include "ptx/link/windows.hpp"
#include "ptx/run/cluster.hpp"
#include "ptx/sanitize/access_checker.hpp"

namespace kerndock::ptx {
namespace {

BlockSanitizer& sanitizer_of(Block& block) { return static_cast<BlockSanitizer&>(*block.observer); }

/// Cuts a run into aligned pieces whose sizes are powers of two, up to 16.
template <class Visitor>
void for_each_piece(const BulkRun& run, const Visitor& visit) {
  for (uint32_t done = 0; done < run.bytes;) {
    const uint32_t aligned = 1U << std::countr_zero((run.to.offset + done) | 16);
    const uint32_t bytes = std::min(aligned, std::bit_floor(run.bytes - done));
    visit(done, bytes);
    done += bytes;
  }
}

}  // namespace

BlockSanitizer& BlockSanitizer::owner_of(const Region& region) {
  return region.owner != nullptr ? sanitizer_of(*region.owner) : *this;
}

void BlockSanitizer::on_cluster_arrival(const LaneSet& lanes) {
  HappensBefore& owner = sanitizer_of(block.cluster.block(0)).order;
  for (const uint32_t warp : lanes.warps())
    order.arrive_at_mbarrier(owner, cluster_barrier, warp, lanes[warp]);
}

void BlockSanitizer::on_cluster_wait(const LaneSet& lanes) {
  HappensBefore& owner = sanitizer_of(block.cluster.block(0)).order;
  for (const uint32_t warp : lanes.warps())
    order.wait_at_mbarrier(owner, cluster_barrier, warp, lanes[warp]);
}

void BlockSanitizer::check_owner_is_present(const MemoryRequest& request, const Segment& segment,
                                            std::optional<Completion> end_of_copy) {
  BlockSanitizer& owner = owner_of(*segment.region);
  if (&owner == this || request.instruction.access.is_mbarrier) return;
  const uint32_t lane = lowest(segment.lanes);
  const uint32_t thread = request.thread(lane);
  const uint32_t location = block.locate(request.instruction);
  // A bulk copy is listed by its mbarrier, under a number that no warp has.
  const uint64_t visitor = end_of_copy ? max_warps + end_of_copy->key : request.warp;
  const AccessRecord record{
      order.now(), AccessRecord::pack(location, AccessRole::write, Scope::device) | thread};
  owner.visits_[{block.rank, visitor}] = {record, request.addresses[lane], end_of_copy};
  if (order.order_of(owner.order.start_record(), thread) != Order::none ||
      !reporter.wants(FindingKind::race, location)) {
    return;
  }
  reporter.report(
      FindingKind::race, location,
      fmt::format(
          "{} touches {}, which may not have started; no cluster barrier comes before",
          block.describe_thread(thread),
          block.regions.describe(request.addresses[lane], request.instruction.access.element)));
}

void BlockSanitizer::check_visitors_have_left(const LaneSet& lanes) {
  std::erase_if(visits_, [&](const auto& visit) {
    bool is_ordered = false;
    lanes.for_each([&](uint32_t thread) {
      const auto& [record, address, end_of_copy] = visit.second;
      is_ordered = is_ordered || (end_of_copy ? order.follows(thread, *end_of_copy)
                                              : order.order_of(record, thread) != Order::none);
    });
    return is_ordered;
  });
  if (lanes != block.alive) return;
  for (const auto& [visitor, visit] : visits_) {
    const uint32_t location = visit.record.location();
    if (!reporter.wants(FindingKind::freed, location)) continue;
    reporter.report(
        FindingKind::freed, location,
        fmt::format(
            "{} touches {}, which may have left its cluster by then; no {} lies "
            "between that and the block's end",
            block.describe_thread(visit.record.thread(), order.block_number_of(visit.record)),
            block.regions.describe(visit.address, 0),
            visit.end_of_copy ? "wait for the bulk copy" : "cluster barrier"));
  }
}

void BlockSanitizer::check_against_async_work(const MemoryRequest& request, const Segment& segment,
                                              bool writes) {
  const Access& access = request.instruction.access;
  if (!block.grid.program.uses_async_proxy || access.is_mbarrier) return;
  const uint32_t location = block.locate(request.instruction);
  BlockSanitizer& owner = owner_of(*segment.region);
  for (const uint32_t lane : Bits(segment.lanes)) {
    const uint32_t thread = request.thread(lane);
    owner.proxy_.check({order, reporter, block, thread, location, writes ? "writes" : "reads"},
                       request.addresses[lane], request.bytes, writes);
    // Kernels commonly hand the tiles of cp.async to wgmma without a fence.
    if (writes && &owner == this && !access.is_async) {
      proxy_.note_store(thread, location, request.addresses[lane], request.bytes);
    }
  }
}

void BlockSanitizer::check_async_access(const Instruction& instruction, uint32_t thread,
                                        RegionOffset place, uint32_t bytes, AccessRole role) {
  const bool writes = !is_read(role);
  const MemoryRequest request = request_of_thread(instruction, thread, place.address(), bytes);
  const Segment segment{place.region, request.lanes};
  const uint32_t location = block.locate(instruction);
  if (writes) check_writable(request, segment);
  check_not_in_flight(request, segment, writes);
  record_postponed(*place.region);
  AccessChecker checker(*this, instruction.access, bytes, *place.region, role, location);
  if (place.region->space == Space::global) {  // There it counts as its thread's own access.
    if (!writes) return checker.read(thread, place.offset);
    if (is_update(role)) return checker.write(thread, place.offset, nullptr);
    checker.check_write(thread, place.offset);
    return checker.record_write(thread, place.offset);
  }
  writes ? checker.check_write(thread, place.offset) : checker.check_read(thread, place.offset);
  const bool is_product = instruction.access.kind == Access::Kind::product;
  const AsyncProxyChecker::Accessor accessor{order,
                                             reporter,
                                             block,
                                             thread,
                                             location,
                                             is_product ? "starts a wgmma that reads"
                                             : writes   ? "starts a bulk copy to"
                                                        : "starts a bulk copy from"};
  AsyncProxyChecker& proxy = owner_of(*place.region).proxy_;
  // Reductions into the same bytes need no order among themselves.
  if (!is_update(role)) proxy.check(accessor, place.address(), bytes, writes);
  if (!writes) proxy.check_fenced(accessor, place.address());
}

void BlockSanitizer::on_bulk_copy(const BulkCopy& copy) {
  const auto is_shared = [](const RegionOffset& place) {
    return place.region != nullptr && place.region->space == Space::shared;
  };
  const AccessRole role = copy.is_reduction ? AccessRole::blind_update : AccessRole::write;
  for (const BulkRun& run : copy.runs) {
    for_each_piece(run, [&](uint32_t done, uint32_t bytes) {
      if (run.from.region != nullptr && run.from.region->space != Space::param) {
        check_async_access(copy.instruction, copy.thread, {run.from.region, run.from.offset + done},
                           bytes, AccessRole::read);
      }
      check_async_access(copy.instruction, copy.thread, {run.to.region, run.to.offset + done},
                         bytes, role);
    });
    Definedness& written = *shadow_of(*run.to.region).definedness;
    if (run.from.region == nullptr || run.from.region->space == Space::param) {
      written.define(run.to.offset, run.bytes);
      continue;
    }
    const Definedness& source = *shadow_of(*run.from.region).definedness;
    if (!copy.is_reduction || source.has_undefined(run.from.offset, run.bytes)) {
      written.copy(run.to.offset, source, run.from.offset, run.bytes);
    }
  }

  BlockSanitizer& receiver =
      copy.mbarrier.region != nullptr ? owner_of(*copy.mbarrier.region) : *this;
  Completion completion;
  if (copy.mbarrier.region != nullptr) {
    const uint64_t mbarrier = own_address(copy.mbarrier.address());
    completion = receiver.order.complete_at_mbarrier(mbarrier);
    if (copy.has_completed_phase) receiver.complete_phase(mbarrier);
    const MemoryRequest request =
        request_of_thread(copy.instruction, copy.thread, copy.mbarrier.address(), 8);
    check_owner_is_present(request, {copy.mbarrier.region, request.lanes}, completion);
  } else {
    completion = order.complete_in_thread(copy.thread);
    proxy_.join_group(AsyncKind::bulk_copy, copy.thread, completion);
  }
  const AsyncProxyChecker::Work work{completion, block.locate(copy.instruction), copy.thread,
                                     block.number};
  for (const auto end : {&BulkRun::from, &BulkRun::to}) {
    const auto first = std::ranges::find_if(copy.runs, is_shared, end);
    if (first == copy.runs.end()) continue;
    AsyncProxyChecker& proxy = owner_of(*((*first).*end).region).proxy_;
    proxy.begin(work);
    for (const BulkRun& run : copy.runs) {
      for (uint32_t done = 0; done < run.bytes; done += 16) {
        proxy.record((run.*end).address() + done, end == &BulkRun::to);
      }
    }
  }
}

void BlockSanitizer::on_product(const WarpgroupProduct& product) {
  const uint32_t thread = product.warpgroup * warpgroup_size;
  for (const TileChunk& chunk : product.chunks) {
    check_async_access(product.instruction, thread, chunk.place, 16, AccessRole::read);
  }
  const Completion completion = order.complete_in_warpgroup(product.warpgroup);
  proxy_.join_group(AsyncKind::product, thread, completion);
  proxy_.begin({completion, block.locate(product.instruction), thread, block.number, true});
  for (const TileChunk& chunk : product.chunks) proxy_.record(chunk.place.address(), false);
  proxy_.hold_accumulators(product);
  values_.follow_product(product, [this](Region& region) -> const Definedness& {
    return *shadow_of(region).definedness;
  });
}

bool BlockSanitizer::on_wrong_byte_count(const FailedWait& wait, std::string_view problem) {
  if (reporter.wants(FindingKind::byte_count, wait.location)) {
    reporter.report(FindingKind::byte_count, wait.location, problem);
  }
  complete_phase(own_address(wait.mbarrier));
  return true;
}

}  // namespace kerndock::ptx
