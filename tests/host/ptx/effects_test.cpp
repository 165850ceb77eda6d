#include "ptx/effects.hpp"

#include <gmock/gmock.h>

namespace kerndock::ptx {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

/// The effects of a kernel whose parameters a and b are in %a and %b, after `declarations`.
KernelEffects effects_of_body(const std::string& body, const std::string& declarations = "") {
  const std::string text = ".version 8.0\n.target sm_80\n.address_size 64\n" + declarations +
                           "\n.visible .entry k(.param .u64 a, .param .u64 b) {\n"
                           ".reg .b64 %a, %b, %p, %q; .reg .b32 %v;\n"
                           "ld.param.u64 %a, [a]; ld.param.u64 %b, [b];\n" +
                           body + "\nret; }";
  const std::array<std::string_view, 1> units{text};
  return effects_of(units, "k");
}

/// For each parameter, "r" if the kernel reads through it and "w" if it writes.
std::vector<std::string> uses_in(const std::string& body, const std::string& declarations = "") {
  std::vector<std::string> uses;
  for (const PointerUse& use : effects_of_body(body, declarations).parameters)
    uses.push_back(std::string(use.reads ? "r" : "") + (use.writes ? "w" : ""));
  return uses;
}

TEST(Effects, LoadsStoresAndAtomicsAreToldApart) {
  EXPECT_THAT(uses_in("ld.global.u32 %v, [%a]; st.global.u32 [%b+4], %v;"), ElementsAre("r", "w"));
  EXPECT_THAT(uses_in("atom.global.add.u32 %v, [%a], 1;"), ElementsAre("rw", ""));
  EXPECT_THAT(uses_in("red.global.add.u32 [%b], 1;"), ElementsAre("", "rw"));
}

TEST(Effects, AnAddressIsFollowedAroundALoop) {
  EXPECT_THAT(uses_in("mov.u64 %p, %b; again: st.u32 [%p], 0; add.s64 %p, %a, 4; bra again;"),
              ElementsAre("w", "w"));
}

TEST(Effects, TheDistanceBetweenTwoAddressesIsNoAddress) {
  EXPECT_THAT(uses_in("add.s64 %p, %a, 8; sub.s64 %q, %p, %a; add.s64 %q, %b, %q; st.u8 [%q], 1;"),
              ElementsAre("", "w"));
}

TEST(Effects, AnAddressThatIsStoredMayBeUsedForAnything) {
  EXPECT_THAT(uses_in("st.global.u64 [%b], %a;"), ElementsAre("rw", "w"));
}

TEST(Effects, AnAddressIsFollowedIntoAFunction) {
  EXPECT_THAT(uses_in("{ .param .b64 first; st.param.b64 [first], %b; call.uni put, (first); }",
                      ".func put(.param .b64 place) { .reg .b64 %x; ld.param.u64 %x, [place];"
                      " st.u32 [%x], 1; ret; }"),
              ElementsAre("", "w"));
}

TEST(Effects, OnlyTheVariablesThatAreWrittenAreListed) {
  const std::string variables = ".global .u32 table[4]; .global .u32 counter;";
  EXPECT_THAT(effects_of_body("ld.global.u32 %v, [table+4];", variables).written_variables,
              IsEmpty());
  EXPECT_THAT(
      effects_of_body("mov.u64 %p, counter; st.global.u32 [%p], 1;", variables).written_variables,
      ElementsAre("counter"));
}

}  // namespace
}  // namespace kerndock::ptx
