#pragma once

// Correct kernels copy undefined values all the time: they load a whole tile of which only a part
// was written, or shuffle from a lane that has left, and then discard the result. So a value is
// followed, bit by bit, and reported only where it decides a branch or an address, or leaves the
// device. The finding names the read or the shuffle that it came from.
//
// There is no rule for each instruction. One whose input is tainted is run several times, with
// other patterns in the undefined bits, and the bits of its result that change are tainted:
//
//     x = 0x12??,  x & 0xff00   gives 0x1200 each time, so it is defined
//                  x + 1        gives 0x1201, 0x1300, ... so its lower bits are not

#include <map>
#include <set>

#include "ptx/run/async_work.hpp"
#include "ptx/run/memory_request.hpp"
#include "ptx/sanitize/launch_sanitizer.hpp"
#include "ptx/sanitize/register_shadow.hpp"

namespace kerndock::ptx {

/// Follows undefined values through one block's registers and memory.
class ValueTracker {
 public:
  ValueTracker(Block& block, Sanitizer::State& state, const FindingReporter& reporter)
      : block_(block), state_(state), reporter_(reporter), registers_(block) {}

  void start();

  /// These two run an instruction, and give its outputs their taints.
  void step(const Instruction& instruction, const LaneSet& lanes);
  void run_collective(const Instruction& instruction, const WarpExchange& exchange);
  void before_control_flow(const Instruction& instruction, const LaneSet& lanes);
  void check_guard(const Instruction& instruction, const LaneSet& lanes);

  uint32_t tainted_warps(Operand operand) const { return registers_.lanes_of(operand).warp_bits(); }
  /// Whether some thread is in a branch that an undefined value has decided.
  bool has_steered_threads() const { return !steered_.empty(); }

  /// These follow accesses to global and shared memory.
  void load(const MemoryRequest& request, const Segment& segment, const Definedness& memory);
  void store(const MemoryRequest& request, const Segment& segment, Definedness& memory);
  void update(const MemoryRequest& request, const Region& region, uint32_t lane,
              const AtomicOutcome& outcome, Definedness& memory);

  /// Taints the sums in the rows and columns of which a product has read something undefined.
  /// `definedness_of` gives that of a region.
  void follow_product(const WarpgroupProduct& product,
                      const std::function<const Definedness&(Region&)>& definedness_of);

  /// These follow the running group's local memory.
  void load_local(const MemoryRequest& request, const Segment& segment);
  void store_local(const MemoryRequest& request, const Segment& segment);
  void forget_local(uint32_t first, uint32_t end);
  void copy_local(uint32_t to, uint32_t from, uint32_t bytes);

 private:
  /// One thread's word of local memory. All zeros means that nothing has written it.
  struct LocalWord {
    uint32_t defined_bits = 0;
    OriginId origin = 0;
  };

  /// A thread whose path depends on an undefined value, from `branch` until it reaches `join`. If
  /// that is null, it does so until its function returns.
  struct Steering {
    OriginId origin = 0;
    size_t depth = 0;  // of that function's call
    const Instruction* branch = nullptr;
    const Instruction* join = nullptr;
  };

  // In undefined_branches.cpp.
  void end_selections(const Instruction& instruction, const LaneSet& lanes);
  void taint_result(uint32_t offset, uint32_t bytes);
  void check_not_steered(const MemoryRequest& request, uint32_t lanes);

  // In value_propagation.cpp.
  template <class Run>
  void propagate(const Instruction& instruction, uint32_t warp, uint32_t lanes,
                 WarpExchange* exchange, const Run& run);
  void step_pure(const Instruction& instruction, const LaneSet& lanes, const LaneSet& tainted);
  void run_shuffle(const Instruction& instruction, const WarpExchange& exchange);
  void spread_loaded_tiles(const Instruction& instruction, const WarpExchange& exchange);
  static uint64_t taint_of_update(const AtomicOutcome& outcome, const std::array<Taint, 3>& inputs);

  /// Reports an operand that has a taint. `verb` completes "thread 3 ... that value".
  void check_use(const Instruction& instruction, Operand operand, const LaneSet& lanes,
                 std::string_view verb);
  void report_use(const Instruction& instruction, uint32_t thread, OriginId origin,
                  std::string_view verb);
  /// Returns the number of the origin at an instruction, whose message `describe` gives.
  template <class Describe>
  OriginId origin_at(FindingKind kind, const Instruction& instruction, uint64_t subject,
                     const Describe& describe) {
    const uint32_t location = block_.locate(instruction);
    OriginId& id = origins_[{location, subject}];
    if (id == 0) id = state_.add_origin(reporter_.describe(kind, location, describe()), subject);
    return id;
  }
  OriginId origin_of_read(const MemoryRequest& request, const Region& region, uint32_t lane,
                          uint32_t skipped);

  template <class Read>
  void load_lane(const MemoryRequest& request, const Region& region, uint32_t lane,
                 const Read& read);
  Taint stored_taint(const MemoryRequest& request, uint32_t lane, uint32_t element) const;
  LocalWord& local_word(uint64_t offset, uint32_t thread) {
    return local_[offset / 4 * block_.grid.launch.block.count() + thread];
  }

  Block& block_;
  Sanitizer::State& state_;
  const FindingReporter& reporter_;
  RegisterShadow registers_;
  std::vector<LocalWord> local_;
  std::map<std::pair<uint32_t, uint64_t>, OriginId> origins_;  // by location and subject
  std::set<OriginId> reported_;
  std::map<uint32_t, Steering> steered_;  // by thread
  /// The taints of the bytes that the running `ldmatrix` has read, if there are any.
  WarpBytes tile_taints_{};
  OriginId tile_origin_ = 0;
};

}  // namespace kerndock::ptx
