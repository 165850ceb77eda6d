#include <algorithm>

#include "ptx/isa/common.hpp"
#include "ptx/isa/floats.hpp"
#include "ptx/isa/half.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/lane_op.hpp"

namespace kerndock::ptx {
namespace {

constexpr auto is_equal = []<class T>(T a, T b) { return a == b; };
constexpr auto is_less = []<class T>(T a, T b) { return a < b; };
constexpr auto is_not_greater = []<class T>(T a, T b) { return a <= b; };
constexpr auto is_apart = []<class T>(T a, T b) -> bool { return (a < b) | (b < a); };
constexpr auto is_ordered = []<class T>(T a, T b) -> bool { return !std::isunordered(a, b); };

/// Compares two 32-bit integers. For `threadIdx.x < n` in a one-dimensional block, where all
/// threads have the same n, it works out the mask without looking at any lane.
template <class T>
void compare_less(Block& block, const Instruction& instruction, const LaneSet& lanes) {
  constexpr Operand index = operand_of(ThreadSlot::x);
  const bool index_first = instruction.input(0) == index;
  const auto limits = block.registers.column<uint32_t>(instruction.input(index_first ? 1 : 0));
  const Dim3& extents = block.grid.launch.block;
  if ((!index_first && instruction.input(1) != index) || limits.warp_bytes != 0 ||
      instruction.output().bank != Bank::predicate || extents.y * extents.z != 1) {
    return vectorized<T>(hot(is_less)).handler(block, instruction, lanes);
  }
  // n < x is the opposite of x < n + 1.
  const int64_t limit = int64_t{static_cast<T>(*limits[0])} + (index_first ? 0 : 1);
  const int below = std::clamp<int64_t>(limit, 0, max_block_threads);
  const int last_warp = below / warp_size;
  const uint32_t last_word = lane_bit[below % warp_size] - 1;
  const uint32_t flip = instruction.negates == index_first ? all_lanes : 0;
  uint32_t* const results = block.registers.column<uint32_t>(instruction.output())[0];
  KERNDOCK_LANES_ARE_INDEPENDENT
  for (int warp = 0; warp < int{max_warps}; ++warp) {
    const uint32_t word = (warp < last_warp ? all_lanes : 0) | (warp == last_warp ? last_word : 0);
    commit_bits(results + warp, word ^ flip, lanes[warp]);
  }
}

LaneOp integer_less(Type type) {
  LaneOp op = vectorized_integer(hot(is_less), type);
  if (kind_of(type) == ValueKind::narrow)
    op.handler = is_signed(type) ? for_this_processor<compare_less<int32_t>, true>()
                                 : for_this_processor<compare_less<uint32_t>, true>();
  return op;
}

enum class Relation { equal, less, not_greater, apart, ordered };

/// Every comparison is one of a few, perhaps with its operands swapped or its result negated.
struct Comparison {
  std::string_view name;
  Relation relation;
  bool swapped;
  bool negated;
};

constexpr Comparison on_integers[] = {
    {"eq", Relation::equal, false, false}, {"ne", Relation::equal, false, true},
    {"lt", Relation::less, false, false},  {"ge", Relation::less, false, true},
    {"gt", Relation::less, true, false},   {"le", Relation::less, true, true},
    {"lo", Relation::less, false, false},  {"hs", Relation::less, false, true},
    {"hi", Relation::less, true, false},   {"ls", Relation::less, true, true},
};

constexpr Comparison on_floats[] = {
    {"eq", Relation::equal, false, false},       {"neu", Relation::equal, false, true},
    {"ne", Relation::apart, false, false},       {"equ", Relation::apart, false, true},
    {"lt", Relation::less, false, false},        {"geu", Relation::less, false, true},
    {"gt", Relation::less, true, false},         {"leu", Relation::less, true, true},
    {"le", Relation::not_greater, false, false}, {"gtu", Relation::not_greater, false, true},
    {"ge", Relation::not_greater, true, false},  {"ltu", Relation::not_greater, true, true},
    {"num", Relation::ordered, false, false},    {"nan", Relation::ordered, false, true},
};

LaneOp op_of(Relation relation, Type type) {
  if (is_integer(type)) {
    return relation == Relation::equal ? vectorized_bits(hot(is_equal), kind_of(type))
                                       : integer_less(type);
  }
  const LaneOp ops[] = {vectorized_for<float, double>(is_equal, type),
                        vectorized_for<float, double>(is_less, type),
                        vectorized_for<float, double>(is_not_greater, type),
                        vectorized_for<float, double>(is_apart, type),
                        vectorized_for<float, double>(is_ordered, type)};
  return ops[static_cast<size_t>(relation)];
}

/// The comparison of `setp` or `set`, with its optional third operand.
class Test {
 public:
  Test(Decoder& d, Type type) : d_(d), type_(type), ftz_(d.take("ftz")) {
    using Table = std::span<const Comparison>;
    for (const Comparison& comparison : is_integer(type) ? Table(on_integers) : Table(on_floats)) {
      if (!comparison_ && d.take(comparison.name)) comparison_ = &comparison;
    }
    d.require(comparison_ != nullptr);
    logic_ = d.take_any({"and", "or", "xor"});
  }

  Operand result(uint32_t element, bool negated = false) const {
    Operand a = input(1, element);
    Operand b = input(2, element);
    if (comparison_->swapped) std::swap(a, b);
    Operand holds =
        d_.apply(op_of(comparison_->relation, is_half(type_) ? Type::f32 : type_), {a, b});
    if (comparison_->negated != negated) d_.last().negates = true;
    if (logic_) holds = combine(d_, static_cast<Logic>(*logic_), holds, d_.source(3, Type::pred));
    return holds;
  }

 private:
  Operand input(size_t index, uint32_t element) const {
    if (is_integer(type_)) return d_.extended(index, type_);
    const Operand value = d_.source(index, type_);
    return is_half(type_) ? half_element(d_, type_, value, element, ftz_) : flush(d_, value, ftz_);
  }

  Decoder& d_;
  Type type_;
  bool ftz_;
  const Comparison* comparison_ = nullptr;
  std::optional<size_t> logic_;
};

void decode_set_predicate(Decoder& d) {
  const Type type = d.take_type();
  const Test test(d, type);
  const ParsedOperand& targets = d.operand(0);
  const Operand first = test.result(0);
  if (targets.form != ParsedOperand::Form::pair) return d.assign(targets, Type::pred, first);
  d.assign(targets.items[1], Type::pred, is_pair(type) ? test.result(1) : test.result(0, true));
  d.assign(targets.items[0], Type::pred, first);
}

void decode_set(Decoder& d) {
  const Type to = d.take_type();
  const Type from = d.take_type();
  const Test test(d, from);
  uint32_t truth = UINT32_MAX;
  if (to == Type::f32) truth = std::bit_cast<uint32_t>(1.0F);
  if (is_half(to)) truth = is_bfloat(to) ? BHalf::narrow(1) : Half::narrow(1);
  const auto element = [&](uint32_t index) {
    return select(d, test.result(index), d.u32(truth), d.u32(0));
  };
  const Operand low = element(0);
  d.assign(0, to, is_pair(from) ? pack(d, 16, low, element(1)) : low);
}

void decode_select(Decoder& d) {
  const Type type = d.take_type();
  const Operand a = d.source(1, type);
  const Operand b = d.source(2, type);
  d.assign(0, type, select(d, d.source(3, Type::pred), a, b));
}

void decode_select_by_sign(Decoder& d) {
  const Type type = d.take_type();
  const Type sign_type = d.take_type();
  const Operand sign = flush(d, d.source(3, sign_type), d.take("ftz"));
  const Operand first =
      d.apply(scalar_for<int32_t, float>(is_not_greater, sign_type), {d.u32(0), sign});
  const Operand a = d.source(1, type);
  d.assign(0, type, select(d, first, a, d.source(2, type)));
}

}  // namespace

Rules compare_rules() {
  static constexpr Rule rules[] = {{"setp", decode_set_predicate},
                                   {"set", decode_set},
                                   {"selp", decode_select},
                                   {"slct", decode_select_by_sign}};
  return rules;
}

}  // namespace kerndock::ptx
