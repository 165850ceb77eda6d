#include "loader/modules/compile/flags.hpp"

#include "loader/modules/compiler.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

loader::CompilerFlags flags_of(const std::vector<std::string>& words) {
  loader::CompilerFlags flags;
  flags.add(words, {});
  return flags;
}

std::string macros_of(const std::vector<std::string>& words) {
  std::string text;
  for (const loader::MacroFlag& macro : flags_of(words).macros) text += macro.directive();
  return text;
}

TEST(CompilerFlags, AMacroMayBeSpelledInEachOfNvccsWays) {
  EXPECT_EQ(macros_of({"-DA", "-D", "B=2", "--define-macro=C=", "-UD"}),
            "#define A 1\n#define B 2\n#define C \n#undef D\n");
}

TEST(CompilerFlags, ACommaSeparatesMacrosUnlessItBelongsToAValue) {
  EXPECT_EQ(macros_of({"-DA=1,B=2"}), "#define A 1\n#define B 2\n");
  EXPECT_EQ(macros_of({"-DA,B"}), "#define A 1\n#define B 1\n");
  EXPECT_EQ(macros_of({"-DLIST=1,2"}), "#define LIST 1,2\n");
  EXPECT_EQ(macros_of({"-DF(a,b)=a"}), "#define F(a,b) a\n");
  EXPECT_EQ(macros_of({"-DA=x\\,y=1"}), "#define A x,y=1\n");
}

TEST(CompilerFlags, AMacroMustFitOnOneLine) {
  EXPECT_THAT([] { flags_of({"-DA=1\n#error"}); }, fails_with("\"A\"", "one line"));
}

TEST(CompilerFlags, PathsAreSortedOutAndLinkerOptionsAreDropped) {
  const loader::CompilerFlags flags =
      flags_of({"-I/a,/b", "-O3", "-isystem", "c", "-L/d", "-Xptxas", "-v,-O2"});
  EXPECT_THAT(flags.paths_of({"-I"}), ElementsAre("/a", "/b"));
  EXPECT_THAT(flags.paths_of({"-isystem"}), ElementsAre(std::filesystem::current_path() / "c"));
  EXPECT_THAT(flags.others, ElementsAre("-O3", "-Xptxas=-v", "-Xptxas=-O2"));
}

TEST(CompilerFlags, TheHostCompilersOptionsAreSortedToo) {
  const loader::CompilerFlags flags =
      flags_of({"-Xcompiler", "-Wall,-DA", "-Xcompiler", "-iquote", "-Xcompiler", "/a"});
  EXPECT_THAT(flags.without_paths(), ElementsAre("-Xcompiler=-Wall", "#define A 1\n"));
  EXPECT_THAT(flags.paths_of({"-iquote"}), ElementsAre("/a"));
}

TEST(CompilerFlags, AnOptionsFileIsWrittenOutUnlessItNamesItself) {
  const Scratch scratch;
  EXPECT_EQ(macros_of({"-optf", scratch.write("a", "-DA\n\"-DB=x y\"").string()}),
            "#define A 1\n#define B x y\n");
  const std::string loop = (scratch / "loop").string();
  scratch.write("loop", "-optf \"" + loop + "\"");
  EXPECT_THAT([&] { flags_of({"-optf", loop}); }, fails_with("names itself"));
}

TEST(CompilerFlags, DefaultsAreAddedOnlyWhereTheJobHasNone) {
  loader::CompilerFlags for_gpu = flags_of({"-arch", "sm_90a", "-G"});
  loader::add_default_flags(for_gpu, {90, true});
  EXPECT_THAT(for_gpu.others, ElementsAre("-arch=sm_90a", "-G", "-std=c++20"));

  loader::CompilerFlags for_emu = flags_of({"-arch=sm_90a", "-std=c++17"});
  loader::add_default_flags(for_emu, {80, false});
  EXPECT_THAT(for_emu.others, ElementsAre("-std=c++17", "-arch=compute_80", "-lineinfo"));
}

TEST(CompilerFlags, AGpuNewerThanTheCompilerGetsPtx) {
  const loader::TranslationUnit unit{.flags = flags_of({"-arch=sm_120"}), .target = {120, true}};
  const loader::TranslationUnit older = loader::within_capabilities(unit, {80, 90});
  EXPECT_THAT(older.flags.others, ElementsAre("-arch=compute_90"));
  EXPECT_FALSE(older.target.machine_code);
  EXPECT_TRUE(loader::within_capabilities(unit, {90, 120}).target.machine_code);
}

}  // namespace
}  // namespace kerndock::test
