#include "cases/form.hpp"
#include "cases/groups.hpp"
#include "cases/spaces.hpp"

namespace kerndock::differential {
namespace {

struct Access {
  std::string type;  // ".v2.s8"
  int bytes;
  std::string loaded;
  std::string stored;
};

/// Narrow types go through wider registers, which loads extend and stores cut.
std::vector<Access> accesses() {
  constexpr std::string_view types[][2] = {{"u8", "b16"},  {"s8", "b32"},  {"b16", "b16"},
                                           {"s16", "b64"}, {"u32", "b64"}, {"s32", "b64"},
                                           {"f32", "b32"}, {"u64", "b64"}, {"f64", "b64"}};
  std::vector<Access> all;
  for (const auto& [type, holder] : types) {
    const int bytes = type_named(type).bits / 8;
    all.push_back({fmt::format(".{}", type), bytes, fmt::format(">{}", holder),
                   fmt::format("<{}/random", holder)});
    for (int count = 2; count <= 4 && count * bytes <= 16; count *= 2) {
      all.push_back({fmt::format(".v{}.{}", count, type), count * bytes,
                     fmt::format("{{>{}*{}}}", holder, count),
                     fmt::format("{{<{}/random*{}}}", holder, count)});
    }
  }
  return all;
}

/// Fills the memory and reads it back in 64-bit words, so that a wrong load cannot undo a wrong
/// store. In common memory the threads reach each other's bytes, in order and out of it.
Form load_and_store(const Space& space, const Access& access) {
  const bool is_private = space.name == "local";
  return {
      fmt::format(
          "ld/st{0}{1}{2} # {3}and.b32 %r0, <u32/permuted, {4}; mad.wide.u32 %d1, %r0, {5}, %d0; "
          "mad.wide.u32 %d2, %thread, {6}, %d0; st{0}.b64 [%d2], <b64/random; "
          "st{0}.b64 [%d2+8], <b64/random; bar.sync 0; ld{0}{1} {7}, [%d1]; bar.sync 0; "
          "@<pred st{0}{1} [%d1], {8}; bar.sync 0; ld{0}.b64 >b64, [%d2]; ld{0}.b64 >b64, [%d2+8]",
          space.qualifier(), access.type, space.remark(), space.base(),
          is_private ? 16 / access.bytes - 1 : 127, access.bytes, is_private ? 0 : 16,
          access.loaded, access.stored),
      128};
}

Form load_only(const Space& space, const Access& access) {
  return {fmt::format("ld{0}{1}{2} # {3}and.b32 %r0, <u32/random, {4}; "
                      "mad.wide.u32 %d0, %r0, {5}, %d0; ld{0}{1} {6}, [%d0]",
                      space.qualifier(), access.type, space.remark(), space.base(),
                      64 / access.bytes - 1, access.bytes, access.loaded),
          32};
}

Cases cases_for(std::initializer_list<Space> spaces, Form (*form)(const Space&, const Access&)) {
  Cases cases;
  for (const Space& space : spaces) {
    for (const Access& access : accesses()) add_cases(cases, form(space, access));
  }
  return cases;
}

}  // namespace

Cases loads_and_stores() { return cases_for({{"global"}, {"shared"}, {"local"}}, load_and_store); }

Cases generic_loads_and_stores() {
  return cases_for({{"global", true}, {"shared", true}, {"local", true}}, load_and_store);
}

Cases read_only_loads() { return cases_for({{"const"}, {"const", true}, {"param"}}, load_only); }

Cases memory_qualifiers() {
  return cases_of({
      // The operand table is the one memory that no thread writes, as .nc requires.
      {"(L=ld.global.nc|ld.global.ca.nc|ld.global.nc.L1::no_allocate|"
       "ld.global.nc.L2::128B).v2.u32 # mov.b64 >b64, <b64/random; $L.v2.u32 {>u32*2}, [%cells]",
       32},
      {"ldu.global.v2.u32 # mov.b64 >b64, <b64/random; ld.param.u64 %d0, [operands]; "
       "cvta.to.global.u64 %d0, %d0; ldu.global.v2.u32 {>u32*2}, [%d0+8]",
       32},
      {"ld(Q=.global.ca|.global.cg|.global.cs|.global.cv|.global.L1::evict_last|.weak.global|"
       ".volatile.global|.relaxed.gpu.global|.acquire.cta.global|.acquire.sys.global).u32 # "
       "mad.wide.u32 %d0, %thread, 4, %global; st.global.u32 [%d0], <u32; ld$Q.u32 >u32, [%d0]",
       32},
      {"st(Q=.global.wb|.global.cg|.global.cs|.global.wt|.global.L1::evict_first|.weak.global|"
       ".volatile.global|.relaxed.sys.global|.release.gpu.global).u32 # "
       "mad.wide.u32 %d0, %thread, 4, %global; st$Q.u32 [%d0], <u32; ld.global.u32 >u32, [%d0]",
       32},
      {"(I=membar.cta|membar.gl|membar.sys|fence.sc.gpu|fence.acq_rel.cta|nanosleep.u32 20|"
       "prefetch.global.L2 [%d0]|prefetch.global.L1 [%d0]) # "
       "mad.wide.u32 %d0, %thread, 4, %global; "
       "st.global.u32 [%d0], <u32; $I; ld.global.u32 >u32, [%d0]",
       32},
      {"cache hint # createpolicy.fractional.L2::evict_last.b64 %d1, 1.0; "
       "mad.wide.u32 %d0, %thread, 4, %global; st.global.L2::cache_hint.u32 [%d0], <u32, %d1; "
       "ld.global.L2::cache_hint.u32 >u32, [%d0], %d1",
       32},
      {"isspacep of (S=global|shared|local|const) # cvta.$S.u64 %d0, %$S; "
       "isspacep.shared >pred, %d0; isspacep.local >pred, %d0; isspacep.$S >pred, %d0; "
       "cvta.to.$S.u64 %d1, %d0; setp.eq.u64 >pred, %d1, %$S",
       32},
      {"32-bit shared address # cvt.u32.u64 %r0, %shared; mad.lo.u32 %r0, %thread, 4, %r0; "
       "st.shared::cta.u32 [%r0+4], <u32; bar.sync 0; add.u32 %r0, %r0, 8; "
       "ld.shared.u32 >u32, [%r0+-4]; ld.shared.u32 >u32, [tile+12]",
       128},
      {"a space for each thread # mad.wide.u32 %d0, %thread, 4, %global; cvta.global.u64 %d0, %d0; "
       "mad.wide.u32 %d1, %thread, 4, %shared; cvta.shared.u64 %d1, %d1; "
       "cvta.local.u64 %d2, %local; "
       "st.u32 [%d1], 1; st.u32 [%d2], 2; selp.b64 %d3, %d0, %d1, <pred; "
       "selp.b64 %d3, %d3, %d2, <pred; st.u32 [%d3], <u32/random; "
       "ld.u32 >u32, [%d0]; ld.u32 >u32, [%d1]; ld.u32 >u32, [%d2]; ld.u32 >u32, [%d3]",
       128},
  });
}

Cases asynchronous_copies() {
  constexpr const char* copies[][2] = {
      {"cp.async.ca (N=4|8|16)", "cp.async.ca.shared.global [%d1], [%d0], $N"},
      {"cp.async.cg 16", "cp.async.cg.shared.global.L2::128B [%d1], [%d0], 16"},
      {"cp.async.(C=ca|cg) 16 of which (N=0|5|12|16)",
       "cp.async.$C.shared.global [%d1], [%d0], 16, $N"},
      {"cp.async.ca 8 of which some",
       "rem.u32 %r1, <u32/lane, 9; cp.async.ca.shared.global [%d1], [%d0], 8, %r1"},
      {"cp.async.cg 16 or zeros", "cp.async.cg.shared.global [%d1], [%d0], 16, <pred"},
  };
  constexpr const char* waits[][2] = {
      {"wait_all", "cp.async.wait_all"},
      {"wait_group", "cp.async.commit_group; cp.async.commit_group; cp.async.wait_group 1"},
  };
  Cases cases;
  for (const auto& [name, copy] : copies) {
    for (const auto& [wait_name, wait] : waits) {
      add_cases(cases,
                {fmt::format("{}, {} # mad.wide.u32 %d0, %thread, 16, %global; "
                             "mad.wide.u32 %d1, <u32/permuted, 16, %shared; "
                             "st.global.v2.b64 [%d0], {{<b64/random*2}}; "
                             "st.shared.v2.b64 [%d1], {{<b64/random*2}}; membar.gl; bar.sync 0; "
                             "{}; {}; bar.sync 0; mad.wide.u32 %d1, %thread, 16, %shared; "
                             "ld.shared.v2.b64 {{>b64*2}}, [%d1]",
                             name, wait_name, copy, wait),
                 128});
    }
  }
  return cases;
}

}  // namespace kerndock::differential
