#include "loader/modules/compile/includes.hpp"

#include "loader/modules/compile/macros.hpp"
#include "support/errors.hpp"
#include "support/scratch.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

/// Lists the names, with a "<" before each that is not in quotes.
template <class Headers>
std::vector<std::string> spelled(const Headers& headers) {
  std::vector<std::string> names;
  names.reserve(headers.size());
  for (const loader::HeaderName& header : headers) {
    names.push_back((header.is_quoted ? "" : "<") + header.name);
  }
  return names;
}

std::vector<std::string> named_by_macros(std::string_view source) {
  const loader::Directives file = loader::read_directives(source);
  return spelled(loader::HeaderMacros({&file}).names_in(file));
}

TEST(Directives, AnIncludeIsFoundHoweverItIsSpelled) {
  const loader::Directives found = loader::read_directives(
      "\xef\xbb\xbf#include \"a.h\"\r\n"
      "  # /* why */ include <b.h>\n"
      "#inc\\\nlude \"c.h\"\n"
      "%:include_next <d.h>\r"
      "#if 0\n#include \"e.h\"\n#endif\n"
      "int x; #include \"no.h\"\n");
  EXPECT_THAT(spelled(found.includes), ElementsAre("a.h", "<b.h", "c.h", "<d.h", "e.h"));
}

TEST(Directives, CommentsAreRemovedExceptWithinStrings) {
  const loader::Directives found = loader::read_directives(
      "#define A 1/* one\nmore */+2// rest\n#define B \"a//b\"\n#elif A\n#include B\n");
  EXPECT_THAT(found.definitions, ElementsAre("A 1 +2", "B \"a//b\""));
  EXPECT_THAT(found.conditions, ElementsAre("A"));
  EXPECT_THAT(found.computed_includes, ElementsAre("B"));
}

TEST(HeaderMacros, EveryDefinitionOfAMacroCounts) {
  EXPECT_THAT(named_by_macros("#define IMPL \"a.h\"\n#define IMPL <b.h>\n#include IMPL\n"),
              ElementsAre("a.h", "<b.h"));
}

TEST(HeaderMacros, ArgumentsArePastedAndTurnedIntoStrings) {
  EXPECT_THAT(named_by_macros("#define TEXT(x) #x\n#define NAME(x) TEXT(tile_##x.h)\n"
                              "#include NAME(64)\n"),
              ElementsAre("tile_64.h"));
}

TEST(HeaderMacros, AHeaderThatIsOnlyTestedForCounts) {
  EXPECT_THAT(named_by_macros("#define HAS(x) __has_include(x)\n"
                              "#if __has_include(<a.h>) || HAS(\"b.h\")\n"),
              ElementsAre("<a.h", "b.h"));
}

TEST(HeaderMacros, AMacroThatNamesItselfEnds) {
  EXPECT_THAT(named_by_macros("#define A B\n#define B A \"a.h\"\n#include A\n"),
              ElementsAre("a.h"));
}

TEST(HeaderMacros, ANameFromTheCompilersOwnMacrosIsUnknown) {
  const loader::Directives file = loader::read_directives("#include NAME(__CUDA_ARCH__)\n");
  loader::HeaderMacros macros({&file});
  macros.names_in(file);
  EXPECT_FALSE(macros.is_complete());
}

TEST(HeaderSearch, AHeaderThatAppearsEarlierInThePathOutdatesTheSearch) {
  const Scratch scratch;
  scratch.write("b/x.h", "#include <x.h>\n");
  const loader::FoundSources found =
      loader::find_sources({.sources = {scratch.write("k.cu", "#include <x.h>\n")},
                            .folders = {scratch / "a", scratch / "b"}},
                           {});
  const auto outdated = [&] {
    std::vector<std::filesystem::path> paths;
    for (const loader::Dependency& dependency : found.dependencies) {
      if (!dependency.is_current()) paths.push_back(dependency.path);
    }
    return paths;
  };
  EXPECT_THAT(outdated(), testing::IsEmpty());
  scratch.write("a/x.h", "");
  scratch.write("b/x.h", "// changed\n");
  EXPECT_THAT(outdated(), ElementsAre(scratch / "a/x.h", scratch / "b/x.h"));
}

}  // namespace
}  // namespace kerndock::test
