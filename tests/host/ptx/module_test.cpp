#include <cfenv>

#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

using testing::ElementsAre;
using testing::FieldsAre;

std::string function_giving(std::string_view linkage, std::string_view name, int value) {
  return fmt::format("{} .func (.param .b32 r) {}() {{ st.param.b32 [r], {}; ret; }}\n", linkage,
                     name, value);
}

std::string store_result_of(std::string_view name, int index) {
  return fmt::format(
      "{{ .param .b32 r; call (r), {}, (); ld.param.b32 %r0, [r]; st.u32 [%out+{}], %r0; }}\n",
      name, 4 * index);
}

TEST(Module, DescribesAKernelWithoutDecodingIt) {
  const auto kernels = list_kernels(
      ".version 8.0\n.target sm_90a\n.address_size 64\n"
      ".shared .align 8 .b8 used[20]; .shared .b8 unused[100]; .extern .shared .b8 dynamic[];\n"
      ".func f() { .shared .align 16 .f32 own[8]; wgmma.fence.sync.aligned; }\n"
      ".entry k(.param .u8 a, .param .u64 .ptr .global .align 16 b, .param .align 4 .b8 c[12])\n"
      ".maxntid 64, 2, 1 .minnctapersm 2 { mov.u32 %r, used; mov.u32 %r, dynamic; call f; }");
  EXPECT_THAT(kernels,
              ElementsAre(FieldsAre("k",
                                    ElementsAre(FieldsAre(1, 1, "u8"), FieldsAre(8, 8, "u64"),
                                                FieldsAre(12, 4, "b8[12]")),
                                    64, 128, 90)));
}

TEST(Module, NamesTheNearestOfAnUnknownKernelOrSymbol) {
  Emu emu(with_header(".global .u32 table; .entry scale() { ret; }"));
  EXPECT_THAT(emu.module.kernel_names(), ElementsAre("scale"));
  EXPECT_THAT([&] { emu.module.kernel("scael"); }, fails_with("scael", "scale"));
  EXPECT_THAT([&] { emu.module.symbol("tabel"); }, fails_with("tabel", "table"));
}

TEST(Module, ASymbolHasItsInitialValueAndIsWhatKernelsSee) {
  Emu emu(kernel_with(
      "ld.const.u16 %r0, [grid+6]; st.u32 [%out], %r0;"
      "ld.global.u64 %d0, [third]; ld.u16 %r0, [%d0]; st.u32 [%out+4], %r0;",
      ".const .u16 grid[2][3] = {{1, 2}, {4, 5, 6}}; .global .u64 third = generic(grid)+4;"));
  const std::span<std::byte> bytes = emu.module.symbol("grid");
  const std::span grid(reinterpret_cast<uint16_t*>(bytes.data()), bytes.size() / 2);
  EXPECT_THAT(values_of(grid), ElementsAre(1, 2, 0, 4, 5, 6));
  grid[2] = 30;
  const auto out = emu.buffer<int>(2);
  emu.run("k", {}, out);
  EXPECT_THAT(values_of(out), ElementsAre(4, 30));
}

TEST(Module, ReleasesItsVariablesWhenItEnds) {
  Memory memory;
  const std::string text = with_header(".global .u32 table[4];");
  const std::byte* table =
      Module(std::array<std::string_view, 1>{text}, memory).symbol("table").data();
  EXPECT_FALSE(memory.contains(table, 1));
}

TEST(Module, LinksUnitsByStrengthAndKeepsPrivateNamesApart) {
  Emu emu(kernel_with(store_result_of("own", 0) + store_result_of("either", 1) +
                          store_result_of("other", 2) +
                          "ld.global.u32 %r0, [counter]; st.u32 [%out+12], %r0;",
                      function_giving("", "own", 1) + function_giving(".weak", "either", 2) +
                          ".extern .func (.param .b32 r) other(); .extern .global .u32 counter;"),
          with_header(function_giving("", "own", 3) + function_giving(".visible", "either", 4) +
                      ".visible .global .u32 counter = 5;"
                      ".visible .func (.param .b32 r) other() { call (r), own, (); ret; }"));
  const auto out = emu.buffer<int>(4);
  emu.run("k", {}, out);
  EXPECT_THAT(values_of(out), ElementsAre(1, 4, 3, 5));
}

TEST(Module, NamesAFunctionThatNoUnitDefines) {
  Emu emu(kernel_with("call missing;", ".extern .func missing();"));
  EXPECT_THAT([&] { emu.run("k", {}, nullptr); }, fails_with("missing", "no unit defines"));
}

TEST(Module, RefusesAnInstructionThatIsNewerThanItsTarget) {
  const auto run = [](const std::string& text) { Emu(text).run("k", {}, nullptr); };
  EXPECT_THAT([&] { run(kernel_with("wgmma.fence.sync.aligned;")); },
              fails_with("wgmma.fence.sync.aligned", "compute_90a"));
  EXPECT_THAT([&] { run(kernel_with("barrier.cluster.arrive;")); },
              fails_with("barrier.cluster.arrive"));
  EXPECT_THAT([&] { run(kernel_with("mov.u32 %r0, %clusterid.x;")); }, fails_with("needs sm_90"));
}

TEST(Module, AFunctionThatOnlyAPointerReachesFailsOnlyWhenItIsCalled) {
  Emu emu(kernel_with(
      "ld.u32 %r0, [%out]; mov.u64 %d0, table; mad.wide.u32 %d0, %r0, 8, %d0; ld.u64 %d0, [%d0];"
      "type: .callprototype ()_ (); call %d0, (), type;",
      ".func good() { ret; } .func bad() { setmaxnreg.inc.sync.aligned.u32 64; } "
      ".global .u64 table[] = {good, bad, 8};"));
  const auto choice = emu.buffer<int>(1);
  EXPECT_NO_THROW(emu.run("k", {}, choice));
  choice[0] = 1;
  EXPECT_THAT([&] { emu.run("k", {}, choice); }, fails_with("setmaxnreg"));
  choice[0] = 2;
  EXPECT_THAT([&] { emu.run("k", {}, choice); }, fails_with("points to no function"));
}

TEST(Module, RefusesALaunchThatAGpuWouldRefuse) {
  Emu emu(
      with_header(".entry any() { ret; } .entry small() .maxntid 64 { ret; } "
                  ".entry exact() .reqntid 8, 4 { ret; }"));
  EXPECT_THAT([&] { emu.run("any", {{1}, {64, 32}}); }, fails_with("2048 threads", "1024"));
  EXPECT_THAT([&] { emu.run("any", {{1, 65536}, {1}}); }, fails_with("grid", "65535"));
  EXPECT_THAT([&] { emu.run("any", {{0}, {1}}); }, fails_with("grid of 0 x 1 x 1"));
  EXPECT_THAT([&] { emu.run("any", {{1}, {1}, 1 << 20}); }, fails_with("shared memory"));
  EXPECT_THAT([&] { emu.run("small", {{1}, {65}}); }, fails_with("65 threads", "64"));
  EXPECT_THAT([&] { emu.run("exact", {{1}, {32}}); }, fails_with("requires 8 x 4 x 1"));
}

TEST(Module, AKernelRoundsAsItSaysWhateverTheHostDoes) {
  Emu emu(kernel_with("add.rn.f32 %r0, 1.0, 1e-30; st.u32 [%out], %r0;"));
  const auto out = emu.buffer<float>(1);
  std::fesetround(FE_UPWARD);
  emu.run("k", {}, out);
  EXPECT_EQ(std::fegetround(), FE_UPWARD);
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(out[0], 1.0F);
}

TEST(Memory, GivesZeroedAlignedAllocationsThatStandApart) {
  Memory memory;
  std::byte* first = memory.allocate(1000, {"a", 4});
  const std::byte* empty = memory.allocate(0);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(first) % 256, 0);
  EXPECT_EQ(std::count(first, first + 1000, std::byte{0}), 1000);
  EXPECT_NE(empty, memory.allocate(0));
  EXPECT_TRUE(memory.contains(empty, 0));
  EXPECT_TRUE(memory.contains(first + 996, 4));
  EXPECT_FALSE(memory.contains(first + 997, 4));
  EXPECT_FALSE(memory.contains(first + 4096, 1));
  EXPECT_FALSE(memory.contains(first + 1, SIZE_MAX));
  memory.release(first);
  EXPECT_FALSE(memory.contains(first, 1));
}

TEST(Memory, DescribesAddressesByLabelAndElement) {
  Memory memory;
  const std::byte* data = memory.allocate(40, {"a", 4});
  EXPECT_EQ(memory.describe(data + 8), "\"a\"[2]");
  EXPECT_EQ(memory.describe(data + 40), "\"a\"[10], past its 10 elements");
  EXPECT_EQ(memory.describe(data - 3), "\"a\"[-1] + 1 byte, before its start");
  memory.relabel(data, "b", 8);
  EXPECT_EQ(memory.describe(data + 8), "\"b\"[1]");
  EXPECT_THAT(memory.describe(nullptr), mentions("0x0", "no buffer"));
}

TEST(Memory, SaysHowMuchItCouldNotAllocate) {
  EXPECT_THAT([] { Memory().allocate(size_t{1} << 60); },
              fails_with("out of memory", "1152921504606846976"));
}

}  // namespace
}  // namespace kerndock::ptx::test
