#include <iterator>
#include <random>
#include <sstream>

#include "core/text.hpp"
#include "emu.hpp"

namespace kerndock::ptx::test {
namespace {

auto running(const std::string& text) {
  return [text] {
    Emu emu(text);
    emu.run("k", {{1}, {40}}, emu.buffer<int>(64));
  };
}

TEST(BadText, AMistakeIsNamedWithItsLine) {
  EXPECT_THAT(running("hello"), fails_with("line 1", ".version"));
  EXPECT_THAT(running(".version 8.0 .target sm_80\n.address_size 32"),
              fails_with("line 2", "64-bit"));
  EXPECT_THAT(running(kernel_with("\nadd.u32 %r0, %r1;")),
              fails_with("line 7", "add.u32", "missing"));
  EXPECT_THAT(running(kernel_with("mov.u32 %r16, 1;")), fails_with("not a declared register"));
  EXPECT_THAT(running(kernel_with("mov.u32 %r0, nothing;")), fails_with("nothing is not declared"));
  EXPECT_THAT(running(kernel_with("add.u64 %d0, %r0, %p0;")), fails_with("does not suit"));
  EXPECT_THAT(running(kernel_with("bra nowhere;")), fails_with("nowhere", "never defined"));
  EXPECT_THAT(running(kernel_with("mov.u32 %r0, 1 / 0;")), fails_with("divided by zero"));
  EXPECT_THAT(running(kernel_with("", ".global .u8 a[2] = {1, 2, 3};")),
              fails_with("too many values"));
}

TEST(BadText, AnUnknownModifierOrASpareOperandIsRefusedAndNotIgnored) {
  EXPECT_THAT(running(kernel_with("add.fancy.u32 %r0, 1, 2;")), fails_with("add.fancy.u32"));
  EXPECT_THAT(running(kernel_with("min.f32 %r0, %r1, %r2, %r3;")), fails_with("min.f32"));
}

TEST(BadText, ABulkCopyCannotReduceElementsOf128Bits) {
  EXPECT_THAT(running(hopper_kernel_with(
                  ".shared .align 16 .b8 s[64];"
                  "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.b128 [%out], [s], 64;")),
              fails_with("cannot reduce by add in b128"));
}

TEST(BadText, AbsurdSizesAreRefused) {
  EXPECT_THAT(running(kernel_with(".local .b8 a[4000000000];")), fails_with("local memory"));
  EXPECT_THAT(running(kernel_with(".shared .b8 a[4294967300];")), fails_with("shared memory"));
  EXPECT_THAT(running(kernel_with("", ".global .b64 a[99999999][99999999];")),
              fails_with("too large"));
  EXPECT_THAT(running(kernel_with(std::string(100000, '{') + std::string(100000, '}'))),
              fails_with("nested"));
  EXPECT_THAT(running(kernel_with("mov.u32 %r0, " + std::string(100000, '-') + "1;")),
              fails_with("nested"));
}

TEST(BadText, EveryTruncationInsideAKernelSaysSo) {
  const std::string text = built_file("arrays.ptx");
  const size_t body = text.find('{');
  for (size_t size = body; size <= text.find('}'); ++size) {
    ASSERT_THAT([&] { list_kernels(text.substr(0, size)); }, fails_with("truncated")) << size;
  }
}

TEST(BadText, NoAccessLeavesItsSpace) {
  for (const std::string_view access :
       {"st.shared.u32 [%r0], 1;", "ld.local.u32 %r1, [%r0+4];", "ld.param.u64 %d0, [out+8];",
        "st.global.v4.u32 [%out+256], {1, 2, 3, 4};", "atom.add.u32 %r1, [%d1], 1;",
        "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r1}, [%r0];",
        ".shared .b32 a[4]; cp.async.ca.shared.global [a], [%out+256], 4;"}) {
    EXPECT_THAT(running(kernel_with("mov.u32 %r0, 0; mov.u64 %d1, 0;" + std::string(access))),
                fails_with("out-of-bounds"))
        << access;
  }
}

/// Under the address sanitizer this is the test that such a kernel harms nothing.
TEST(BadText, AKernelWithSwappedWordsRunsOrFailsCleanly) {
  const std::string body =
      " .shared .b32 s[64] ; .local .b64 l[4] ;"
      " mov .u32 %r0 , s ; mad .lo .u32 %r1 , %t , 4 , %r0 ;"
      " st .shared .u32 [ %r1 ] , %t ; bar .sync 0 ;"
      " ld .shared .v2 .u32 { %r2 , %r3 } , [ s + 8 ] ;"
      " setp .lt .s32 %p0 , %t , 9 ; @ %p0 cvt .rn .f64 .s32 %d0 , %r2 ;"
      " st .local .b64 [ l ] , %d0 ;"
      " shfl .sync .up .b32 %r4 | %p1 , %r3 , 1 , 0 , -1 ;"
      " atom .global .add .u32 %r5 , [ %out ] , %r4 ;";
  std::istringstream stream(body);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  ASSERT_NO_THROW(running(kernel_with(body))());
  int refused = 0;
  for (unsigned seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    std::vector<std::string> changed = words;
    const size_t place = random() % words.size();
    changed[place] = words[random() % words.size()];
    try {
      running(kernel_with(join(changed, " ")))();
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(0), testing::Lt(2000)));
}

}  // namespace
}  // namespace kerndock::ptx::test
