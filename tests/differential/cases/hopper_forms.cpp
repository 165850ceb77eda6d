// The instructions that sm_86 to sm_90a have added. Tensor maps need the driver, so they are in
// tests/commands/programs/fixtures/tensor_copies.cu.

#include <fmt/core.h>

#include <optional>

#include "cases/form.hpp"
#include "cases/groups.hpp"
#include "cases/pattern.hpp"

namespace kerndock::differential {
namespace {

/// Fills `bytes` bytes of a space for each thread with its operands. %d0 then points to them.
std::string fill(std::string_view space, int bytes, std::string_view operand, int words = 4) {
  std::string text = fmt::format("mad.wide.u32 %d0, %thread, {}, %{}; ", bytes, space);
  for (int at = 0; at < bytes; at += 16) {
    text += fmt::format("st.{}.v{}.b{} [%d0+{}], {{<{}*{}}}; ", space, words, 128 / words, at,
                        operand, words);
  }
  return text;
}

/// The first thread, for which %p0 is true, makes an mbarrier at %d7 that waits for one arrival.
constexpr const char* make_mbarrier =
    "setp.eq.u32 %p0, %thread, 0; add.u64 %d7, %shared, 8192; "
    "@%p0 mbarrier.init.shared.b64 [%d7], 1; fence.proxy.async; ";
constexpr const char* wait_for_mbarrier =
    "again: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p1, [%d7], 0; @!%p1 bra again; ";
constexpr const char* sync_cluster = "barrier.cluster.arrive; barrier.cluster.wait";

/// A kind of wgmma: the types of its sums and factors, and the operands that keep it exact.
struct WarpgroupTypes {
  std::string_view names;
  int depth;
  std::string_view factor;
  std::string_view sum;
  int sums_in_register = 1;

  bool is_integer() const { return sum.starts_with("s32"); }
  bool can_transpose() const { return depth == 16; }
};

constexpr WarpgroupTypes warpgroup_types[] = {
    {"f32.f16.f16", 16, "f16x2/exact", "f32/exact"},
    {"f16.f16.f16", 16, "f16x2/exact", "f16x2/exact", 2},
    {"f32.bf16.bf16", 16, "bf16x2/exact", "f32/exact"},
    {"f32.tf32.tf32", 8, "b32/exact19", "f32/exact"},
    {"f32.(e4m3|e5m2).(e4m3|e5m2)", 32, "b32/exact8", "f32/exact"},
    {"f16.e4m3.e5m2", 32, "b32/exact8", "f16x2/exact", 2},
    {"s32.(s8|u8).(s8|u8)", 32, "b32/random", "s32/extreme"},
    {"satfinite.s32.s8.s8", 32, "b32/random", "s32/extreme"},
    {"s32.b1.b1.and.popc", 256, "b32/random", "s32/random"},
};

/// All 16 KiB of shared memory hold factors, so any descriptor that stays within them will do.
struct Descriptor {
  uint64_t swizzle;  // as the descriptor has it: none, or of 128, 64 or 32 bytes
  uint64_t start = 0;
  uint64_t leading = 2048;
  uint64_t stride = 1024;
  uint64_t base_offset = 0;

  std::string build_in(std::string_view to) const {
    return fmt::format(
        "shr.u64 {0}, %shared, 4; and.b64 {0}, {0}, 0x3fff; add.u64 {0}, {0}, {1:#x}; ", to,
        start / 16 | leading / 16 << 16 | stride / 16 << 32 | base_offset << 49 | swizzle << 62);
  }
};

struct WarpgroupProduct {
  WarpgroupTypes types;
  int columns;
  /// Without a descriptor, a is in registers.
  std::optional<Descriptor> a;
  Descriptor b;
  bool transposes_a = false;
  bool transposes_b = false;
  bool negates = false;
  bool keeps_sums = true;

  Form form(size_t number) const;
};

Form WarpgroupProduct::form(size_t number) const {
  std::string text = fill("shared", 128, types.factor) + "fence.proxy.async; bar.sync 0; ";
  text += b.build_in("%d2") + (a ? a->build_in("%d1") : "");
  std::string sums;
  for (int index = 0; index < columns / 2 / types.sums_in_register; ++index) {
    text += fmt::format("mov.b32 >{}, <{}; ", types.sum.substr(0, types.sum.find('/')), types.sum);
    sums += fmt::format("{}%out{}", index > 0 ? ", " : "", index);
  }
  std::string options;
  if (!types.is_integer()) options += negates ? ", 1, -1" : ", 1, 1";
  if (types.can_transpose() && a) options += fmt::format(", {:d}", transposes_a);
  if (types.can_transpose()) options += fmt::format(", {:d}", transposes_b);
  const std::string name = fmt::format("m64n{}k{}.{}", columns, types.depth, types.names);
  return {fmt::format("wgmma {} {} # {}setp.ne.u32 %p0, {:d}, 0; wgmma.fence.sync.aligned; "
                      "wgmma.mma_async.sync.aligned.{} {{{}}}, {}, %d2, %p0{}; "
                      "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0",
                      number, name, text, keeps_sums, name, sums,
                      a ? "%d1" : fmt::format("{{<{}*4}}", types.factor), options),
          128};
}

}  // namespace

Cases newer_arithmetic() {
  return cases_of(
      {
          "(min|max)(|.ftz)(|.NaN).xorsign.abs.(T=f32|f16|f16x2) >$T, <$T, <$T",
          "(min|max)(|.NaN).xorsign.abs.(T=bf16|bf16x2) >$T, <$T, <$T",
          "(add|sub|mul).rn.(T=bf16|bf16x2) >$T, <$T, <$T",
          "setp.(eq|ne|lt|ge|ltu|nan).bf16 >pred, <bf16, <bf16",
          "set.(eq|lt|geu).(D=bf16x2|u32).bf16x2 >$D, <bf16x2, <bf16x2",
          "(add|min|max).(u16x2|s16x2) >b32, <b32, <b32",
          "(min|max).relu.(s16x2|s32) >b32, <b32, <b32",
          {"tanh.approx.(T=bf16|bf16x2) >$T, <$T/exponent", 64, {.ulps = 2, .absolute = 0x1p-7}},
          {"ex2.approx.ftz.(T=bf16|bf16x2) >$T, <$T/exponent", 64, {.ulps = 2}},
          {"elect.sync # elect.sync >u32|>pred, 0xffffffff", 64},
          {"elect.sync in part of a warp # and.b32 %r0, %thread, 31; setp.ge.u32 %p0, %r0, 5; "
           "mov.u32 >u32, 99; @%p0 elect.sync %out0|%p1, 0xffffffe0",
           64},
      },
      hopper);
}

Cases newer_conversions() {
  return cases_of(
      {
          "cvt.rn.satfinite(|.relu).(e4m3x2|e5m2x2).f32 >b16, <f32, <f32",
          "cvt.rn.satfinite(|.relu).(e4m3x2|e5m2x2).f16x2 >b16, <f16x2",
          "cvt.rn(|.relu).f16x2.(F=e4m3x2|e5m2x2) >f16x2, <b16/random",
          "cvt.(R=rn|rz)(L=|.relu).tf32.f32 %r0, <f32/number; and.b32 >b32, %r0, 0xffffe000",
          "cvt.(rn|rz|rm|rp).bf16.(A=f16|f32|f64|u16|s16|s32|u64) >bf16, <$A",
          "cvt.(rn|rz).f16.bf16 >f16, <bf16",
          "cvt.f64.bf16 >f64, <bf16",
          "cvt.(rni|rzi|rmi|rpi).(D=bf16|u16|s32|u64).bf16 >$D, <bf16",
      },
      hopper);
}

Cases newer_atomics() {
  const auto vector = [](std::string_view operation, std::string_view type, int count) {
    return Form(fmt::format("atom.global.{0}.v{2}.{1} # mad.wide.u32 %d0, %thread, 16, %global; "
                            "st.global.v{2}.b{3} [%d0], {{<{1}*{2}}}; "
                            "atom.global.{0}.v{2}.{1} {{>{1}*{2}}}, [%d0], {{<{1}*{2}}}; "
                            "ld.global.v{2}.b{3} {{>{1}*{2}}}, [%d0]",
                            operation, type, count, type.ends_with("16") ? 16 : 32),
                128);
  };
  Cases cases = cases_of(
      {
          {"atom.(S=global|shared).add.noftz.bf16 # mad.wide.u32 %d0, %thread, 4, %$S; "
           "st.$S.b16 [%d0], <bf16; atom.$S.add.noftz.bf16 >bf16, [%d0], <bf16; "
           "ld.$S.b16 >bf16, [%d0]",
           512},
          {"red.(S=global|shared).add.noftz.bf16x2 # mad.wide.u32 %d0, %thread, 4, %$S; "
           "st.$S.b32 [%d0], <bf16x2; red.$S.add.noftz.bf16x2 [%d0], <bf16x2; "
           "ld.$S.b32 >bf16x2, [%d0]",
           512},
          {"atom.(S=global|shared).exch.b128 # .reg .b128 %old, %new; "
           "mad.wide.u32 %d0, %thread, 16, %$S; st.$S.v2.b64 [%d0], {<b64*2}; "
           "mov.b128 %new, {<b64*2}; atom.$S.exch.b128 %old, [%d0], %new; "
           "mov.b128 {>b64*2}, %old; ld.$S.v2.b64 {>b64*2}, [%d0]",
           128},
          {"atom.(S=global|shared).cas.b128 # .reg .b128 %old, %wanted, %new; "
           "mad.wide.u32 %d0, %thread, 16, %$S; st.$S.v2.b64 [%d0], {<b64/clustered*2}; "
           "mov.b128 %wanted, {<b64/clustered*2}; mov.b128 %new, {<b64*2}; "
           "atom.$S.cas.b128 %old, [%d0], %wanted, %new; "
           "mov.b128 {>b64*2}, %old; ld.$S.v2.b64 {>b64*2}, [%d0]",
           128},
      },
      hopper);
  for (const int count : {2, 4}) {
    add_cases(cases, vector("add", "f32", count), hopper);
    for (const std::string& operation : expand("(add|min|max).noftz")) {
      for (const std::string& type : expand("(f16|bf16)(|x2)")) {
        add_cases(cases, vector(operation, type, count), hopper);
      }
    }
  }
  return cases;
}

Cases newer_warp_matrices() {
  return cases_of(
      {
          {"stmatrix.sync.aligned.m8n8.x(N=1|2|4)(T=|.trans) # " +
               fill("shared", 16, "b32/random") +
               "bar.sync 0; mad.wide.u32 %d1, <u32/permuted, 16, %shared; "
               "stmatrix.sync.aligned.m8n8.x$N$T.shared.b16 [%d1], {<b32/random*$N}; bar.sync 0; "
               "ld.shared.v4.b32 {>b32*4}, [%d0]",
           128},
          {"mma.sync.aligned.m16n8k32.row.col.f32.(e4m3|e5m2).(e4m3|e5m2).f32 "
           "{>f32*4}, {<b32/exact8*4}, {<b32/exact8*2}, {<f32/exact*4}",
           64},
          {"mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {>f64*4}, {<f64/exact*2}, "
           "{<f64/exact}, {<f64/exact*4}",
           64},
          {"mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {>f64*4}, {<f64/exact*4}, "
           "{<f64/exact*2}, {<f64/exact*4}",
           64},
          {"mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {>f64*4}, {<f64/exact*8}, "
           "{<f64/exact*4}, {<f64/exact*4}",
           64},
      },
      hopper);
}

Cases warpgroup_products() {
  Cases cases;
  const auto add = [&](const WarpgroupProduct& product) {
    add_cases(cases, product.form(cases.size()), hopper);
  };
  for (WarpgroupTypes types : warpgroup_types) {
    for (const std::string& names : expand(types.names)) {
      types.names = names;
      const uint64_t swizzle = cases.size() / 2 % 4;
      add({types, 16, Descriptor{swizzle}, {3 - swizzle, 8192}});
      add({.types = types,
           .columns = 32,
           .b = {swizzle},
           .negates = true,
           .keeps_sums = swizzle != 1});
    }
  }
  const WarpgroupTypes& halves = warpgroup_types[0];
  for (uint64_t swizzle = 0; swizzle < 4; ++swizzle) {
    // A descriptor that starts within a line is how a kernel steps along k.
    const Descriptor stepped{swizzle, swizzle == 3 ? 256U : 32U};
    const Descriptor packed{swizzle, 1024, 1024, swizzle == 0 ? 128U : 2048U};
    add({halves, 24, stepped, stepped});
    add({halves, 64, Descriptor{swizzle}, {swizzle, 1024}, true, false});
    add({halves, 128, std::nullopt, packed, false, true});
    add({halves, 8, packed, packed, true, true});
  }
  add({halves, 256, Descriptor{1}, {3, 8192, 16, 256}});
  add({halves, 16, Descriptor{1, 384, 16, 1024, 3}, {1, 128}});
  return cases;
}

Cases bulk_copies() {
  const auto reduction = [](std::string_view operation, std::string_view type) {
    const int words = type.ends_with("64") ? 2 : 4;
    const std::string cell = fmt::format("{}{}", type, type.ends_with("16") ? "x2" : "");
    return Form(fmt::format("cp.reduce.async.bulk.{0}.{1} # {2}{3}fence.proxy.async; bar.sync 0; "
                            "setp.eq.u32 %p0, %thread, 0; "
                            "@%p0 cp.reduce.async.bulk.global.shared::cta.bulk_group.{0}.{1} "
                            "[%global], [%shared], 2032; "
                            "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0; "
                            "ld.volatile.global.v{4}.b{5} {{>{6}*{4}}}, [%d0]",
                            operation, type, fill("shared", 16, cell, words),
                            fill("global", 16, cell, words), words, 128 / words, cell),
                256);
  };
  const std::string both = fill("global", 16, "b32/random") + fill("shared", 16, "b32/random");
  Cases cases = cases_of(
      {
          {fmt::format(
               "cp.async.bulk to shared # {}{}bar.sync 0; "
               "@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%d7], 1008; "
               "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes "
               "[%shared+32], [%global+496], 1008, [%d7]; {}ld.shared.v4.b32 {{>b32*4}}, [%d0]",
               both, make_mbarrier, wait_for_mbarrier),
           128},
          {fmt::format("cp.async.bulk to global # {}{}bar.sync 0; "
                       "@%p0 cp.async.bulk.global.shared::cta.bulk_group "
                       "[%global+32], [%shared+496], 1008; "
                       "cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; bar.sync 0; "
                       "mad.wide.u32 %d0, %thread, 16, %global; "
                       "ld.volatile.global.v4.b32 {{>b32*4}}, [%d0]",
                       both, make_mbarrier),
           128},
          {"mbarrier counts bytes and arrivals # mad.wide.u32 %d0, %thread, 8, %shared; "
           "mbarrier.init.shared.b64 [%d0], 3; "
           "mbarrier.expect_tx.shared.b64 [%d0], 48; "
           "mbarrier.arrive.shared.b64 %d1, [%d0], 2; "
           "mbarrier.arrive.expect_tx.shared.b64 _, [%d0], 16; "
           "mbarrier.test_wait.shared.b64 >pred, [%d0], %d1; "
           "mbarrier.complete_tx.shared.b64 [%d0], 48; "
           "mbarrier.test_wait.parity.shared.b64 >pred, [%d0], 0; "
           "mbarrier.complete_tx.shared.b64 [%d0], 16; "
           "mbarrier.test_wait.shared.b64 >pred, [%d0], %d1; "
           "mbarrier.arrive_drop.shared.b64 _, [%d0], 3; "
           "mbarrier.test_wait.parity.shared.b64 >pred, [%d0], 1",
           32},
      },
      hopper);
  for (const auto& [operations, types] : {std::pair{"add", "(u32|s32|u64|f32|f64)"},
                                          {"add.noftz", "(f16|bf16)"},
                                          {"(min|max)", "(u32|s32|u64|s64|f16|bf16)"},
                                          {"(inc|dec)", "u32"},
                                          {"(and|or|xor)", "(b32|b64)"}}) {
    for (const std::string& operation : expand(operations)) {
      for (const std::string& type : expand(types))
        add_cases(cases, reduction(operation, type), hopper);
    }
  }
  return cases;
}

Cases clusters() {
  // %d0 points to the thread's own 16 bytes and %d7 to the mbarrier. %d1 and %d6 point to the same
  // places in the next block.
  const auto between_blocks = [](std::string_view name, std::string_view work) {
    return Form(fmt::format("{0} # {1}{2}{3}mov.u32 %r1, %cluster_ctarank; "
                            "add.u32 %r2, %r1, 1; and.b32 %r2, %r2, 3; "
                            "mapa.shared::cluster.u64 %d1, %d0, %r2; "
                            "mapa.shared::cluster.u64 %d6, %d7, %r2; "
                            "{4}; {5}{4}; ld.shared.v4.b32 {{>b32*4}}, [%d0]",
                            name, fill("global", 16, "b32/random"),
                            fill("shared", 16, "b32/random"), make_mbarrier, sync_cluster, work),
                1024);
  };
  const auto awaited = [&](std::string_view name, int bytes, std::string_view work) {
    return between_blocks(
        name, fmt::format("@%p0 mbarrier.arrive.expect_tx.shared.b64 _, [%d7], {}; {}; {}", bytes,
                          work, wait_for_mbarrier));
  };
  return cases_of(
      {
          {"(R=cluster_ctarank|cluster_nctarank|cluster_ctaid.x|cluster_nctaid.x|"
           "cluster_nctaid.y|clusterid.x|nclusterid.x) # mov.u32 >u32, %$R",
           1024},
          between_blocks("getctarank",
                         "getctarank.shared::cluster.u64 >u32, %d1; "
                         "getctarank.shared::cluster.u64 >u32, %d0; "),
          between_blocks("ld.shared::cluster", "ld.shared::cluster.v4.b32 {>b32*4}, [%d1]; "),
          between_blocks("st.shared::cluster", "st.shared::cluster.v2.b32 [%d1+8], {<b32*2}; "),
          between_blocks("a generic address in another block",
                         "cvta.shared.u64 %d2, %d0; mapa.u64 %d2, %d2, %r2; ld.b32 >b32, [%d2]; "
                         "st.b32 [%d2+4], <b32; "
                         "isspacep.shared::cluster >pred, %d2; isspacep.shared >pred, %d2; "),
          between_blocks("atom.shared::cluster.(O=add.u32|min.s32|exch.b32)",
                         "atom.cluster.shared::cluster.$O >b32, [%d1], <b32; "),
          between_blocks(
              "mbarrier.arrive.shared::cluster",
              fmt::format("@%p0 mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%d6]; {}",
                          wait_for_mbarrier)),
          awaited("st.async", 1024,
                  "st.async.shared::cluster.mbarrier::complete_tx::bytes.v2.b32 "
                  "[%d1], {<b32*2}, [%d6]"),
          awaited("red.async.(O=add.u32|max.s32|inc.u32|xor.b32)", 512,
                  "red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.$O "
                  "[%d1], <b32, [%d6]"),
          awaited("cp.async.bulk to another block", 512,
                  "@%p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
                  "[%d1], [%d0+1024], 512, [%d6]"),
          awaited("cp.reduce.async.bulk.(O=add.s32|min.u32|or.b32) to another block", 512,
                  "@%p0 cp.reduce.async.bulk.shared::cluster.shared::cta"
                  ".mbarrier::complete_tx::bytes.$O [%d1], [%d0+1024], 512, [%d6]"),
          // Each block sends a part of its own to itself and to the block two further on.
          awaited("cp.async.bulk.multicast", 512,
                  "mad.wide.u32 %d2, %r1, 256, %shared; and.b32 %r3, %r1, 1; shl.b32 %r3, 5, %r3; "
                  "cvt.u16.u32 %h0, %r3; "
                  "@%p0 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                  ".multicast::cluster [%d2], [%global], 256, [%d7], %h0"),
      },
      {.capability = 90, .cluster_blocks = 4});
}

}  // namespace kerndock::differential
