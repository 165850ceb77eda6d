#include "core/text.hpp"
#include "host/job/spaces.hpp"
#include "support/errors.hpp"
#include "tuning/exchange/python_expression.hpp"
#include "tuning/exchange/python_list.hpp"

namespace kerndock::test {
namespace {

std::string listed(std::string_view python) {
  std::vector<std::string> texts;
  for (const Choice& value : tuning::python_list(python)) texts.push_back(choice_text(value));
  return join(texts, " ");
}

auto listing_of(std::string python) {
  return [python = std::move(python)] { listed(python); };
}

/// With tile = 3, of the values 2 to 5.
double worked_out(std::string_view python) {
  const tuning::PythonNames names{{counting("tile", 2, 5)}, {"4000 + 96", "10"}};
  return to_double(evaluate(python_expression(python, names), Names{{"tile", Number(int64_t{3})}}));
}

TEST(PythonLists, TheyHaveTheValuesThatPythonGives) {
  EXPECT_EQ(listed("[1, 2*8, -3, 0.5, True, max(1, 2),]"), "1 16 -3 0.5 1 2");
  EXPECT_EQ(listed("['a, b', \"it's [\"]"), "a, b it's [");
  EXPECT_EQ(listed("(1,) + (2, 3)"), "1 2 3");
  EXPECT_EQ(listed("1, 2"), "1 2");
  EXPECT_EQ(listed("range(3)"), "0 1 2");
  EXPECT_EQ(listed("[1] + list(range(32, 96+1, 32))"), "1 32 64 96");
  EXPECT_EQ(listed("range(5, 0, -2)"), "5 3 1");
  EXPECT_EQ(listed("[2**i for i in range(0, 5) if i != 2]"), "1 2 8 16");
  EXPECT_EQ(listed("[x**2 for x in [-2] + [3]]"), "4 9");
  EXPECT_EQ(listed("list(math.ceil(n / 2) if n else 9 for n in (0, 3))"), "9 2");
  EXPECT_EQ(listed("[t for t in ['u', 'v']]"), "u v");
}

TEST(PythonLists, WhatCannotBeTranslatedIsRefusedByName) {
  EXPECT_THAT(listing_of("np.linspace(0, 1, 5)"), fails_with("np.linspace(0, 1, 5)", "translated"));
  EXPECT_THAT(listing_of("[open('f')]"), fails_with("open("));
  EXPECT_THAT(listing_of("[a*b for a in [1] for b in [2]]"), fails_with("one \"for"));
  EXPECT_THAT(listing_of("range(1, 5, 0)"), fails_with("not 0"));
  EXPECT_THAT(listing_of("[1, 2"), fails_with("\"]\" is missing"));
  EXPECT_THAT(listing_of("[1, 2)"), fails_with("closes no bracket"));
  EXPECT_THAT(listing_of("['a]"), fails_with("quote"));
  EXPECT_THAT(listing_of(""), fails_with("write a list"));
}

TEST(PythonLists, HugeAndDeepOnesAreRefused) {
  EXPECT_THAT(listing_of("range(10**15)"), fails_with("65535 values"));
  EXPECT_THAT(listing_of(std::string(5000, '(')), fails_with("200 deep"));
}

TEST(PythonExpressions, TheyHaveTheValuesThatPythonGives) {
  EXPECT_EQ(worked_out("ProblemSize[0]*ProblemSize[-1]"), 40960);
  EXPECT_EQ(worked_out("max(tile) * 100 + min(tile) * 10 + len(tile)"), 524);
  EXPECT_EQ(worked_out("max(tile, 1)"), 3);
  EXPECT_EQ(worked_out("2<=tile**2<=9"), 1);
  EXPECT_EQ(worked_out("math.ceil(1e-1 * 25 / tile)"), 1);
  EXPECT_EQ(worked_out("tile in [1, 3] and tile not in range(3)"), 1);
  EXPECT_EQ(worked_out("not tile in (1, 3) or tile in []"), 0);
}

TEST(PythonExpressions, WhatCannotBeTranslatedIsRefusedByName) {
  EXPECT_THAT([] { worked_out("ProblemSize[2]"); }, fails_with("ProblemSize[2]", "2 values"));
  EXPECT_THAT([] { worked_out("tile == 'wide'"); }, fails_with("'wide'"));
  EXPECT_THAT([] { worked_out("1 + tile in [4]"); }, fails_with("\"in\""));
}

}  // namespace
}  // namespace kerndock::test
