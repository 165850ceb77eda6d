#include "cases/form.hpp"
#include "cases/groups.hpp"
#include "cases/spaces.hpp"

namespace kerndock::differential {
namespace {

struct Operation {
  const char* name;  // binds $O and $T
  const char* cell;  // the type that loads and stores it
  /// The operand for many threads at one cell, chosen so that their order cannot change the result.
  const char* contended = nullptr;
};

constexpr Operation reductions[] = {
    {"(O=and).(T=b32|b64)", "$T", "<$T/dense"},
    {"(O=or).(T=b32|b64)", "$T", "<$T/sparse"},
    {"(O=xor).(T=b32|b64)", "$T", "<$T/random"},
    {"(O=add).(T=u32|s32|u64)", "$T", "<$T"},
    {"(O=min|max).(T=u32|s32|u64|s64)", "$T", "<$T/random"},
    {"(O=inc|dec).(T=u32)", "$T", "11"},
    {"(O=add).(T=f32|f64)", "$T", "<$T/exact"},
    {"(O=add.noftz).(T=f16)", "b16", "<$T/exact"},
    {"(O=add.noftz).(T=f16x2)", "b32", "<$T/exact"},
};

/// One thread a cell: the old value and the new, for every pair of edge values.
Form alone(const Space& space, const Operation& operation, std::string_view instruction,
           std::string_view operands) {
  const bool returns = instruction == "atom";
  return {fmt::format("{0}{1}.{2}{3} # {4}mad.wide.u32 %d0, %thread, 8, %d0; st{1}.{5} [%d0], <$T; "
                      "{0}{1}.$O.$T {6}[%d0], {7}; ld{1}.{5} >$T, [%d0]",
                      instruction, space.qualifier(), operation.name, space.remark(), space.base(),
                      operation.cell, returns ? ">$T, " : "", operands),
          returns && !space.is_generic ? 512U : 128U};
}

/// Sixteen threads a cell, some of them switched off. The cells start as the first threads'
/// operands.
Form contended(const Space& space, const Operation& operation) {
  return {fmt::format("red{0}.{1} contended # {2}and.b32 %r0, %thread, 7; "
                      "mad.wide.u32 %d0, %r0, 8, %d0; setp.lt.u32 %p0, %thread, 8; "
                      "@%p0 st{0}.{3} [%d0], {4}; bar.sync 0; @<pred red{0}.$O.$T [%d0], {4}; "
                      "bar.sync 0; ld{0}.{3} >$T, [%d0]",
                      space.qualifier(), operation.name, space.base(), operation.cell,
                      operation.contended),
          128};
}

}  // namespace

Cases atomics() {
  Cases cases = cases_of({
      {"atom.(M=relaxed|acquire|release|acq_rel).(S=cta|gpu|sys).global.add.u32 # "
       "mad.wide.u32 %d0, %thread, 4, %global; st.global.u32 [%d0], <u32; "
       "atom.$M.$S.global.add.u32 >u32, [%d0], <u32; ld.global.u32 >u32, [%d0]",
       32},
      // Whichever thread gets which ticket, each ticket is given once.
      {"atom.(S=global|shared).add.u32 tickets # st.$S.u32 [%$S], 0; bar.sync 0; "
       "atom.$S.add.u32 %r0, [%$S], 1; mad.wide.u32 %d0, %r0, 4, %$S; st.$S.u32 [%d0+4], %r0; "
       "bar.sync 0; mad.wide.u32 %d0, %thread, 4, %$S; ld.$S.u32 >u32, [%d0+4]",
       256},
  });
  for (const Space& space : common_spaces) {
    for (const Operation& operation : reductions) {
      add_cases(cases, alone(space, operation, "atom", "<$T"));
    }
    add_cases(cases, alone(space, {"(O=exch).(T=b32|b64)", "$T"}, "atom", "<$T"));
    add_cases(cases, alone(space, {"(O=cas).(T=b16|b32|b64)", "$T"}, "atom", "<$T, <$T"));
  }
  return cases;
}

Cases memory_reductions() {
  Cases cases;
  for (const Space& space : common_spaces) {
    if (space.is_generic) continue;
    for (const Operation& operation : reductions) {
      add_cases(cases, alone(space, operation, "red", "<$T"));
      add_cases(cases, contended(space, operation));
    }
  }
  return cases;
}

}  // namespace kerndock::differential
