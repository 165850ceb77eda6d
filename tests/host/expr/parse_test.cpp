#include <random>

#include "host/core/arrays.hpp"
#include "host/expr/names.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using expr::Expression;
using testing::UnorderedElementsAre;

std::string times(size_t count, std::string_view part) {
  std::string text;
  while (count-- > 0) text += part;
  return text;
}

TEST(Parse, TakesPythonsLiterals) {
  EXPECT_EQ(value_of("1_000 + 0xFe+1 + 0b11 + 0o17 + True + false"), Number(int64_t{1274}));
  EXPECT_EQ(value_of(" 1E+6\t+ .5 +\n2. + 25e-2 "), Number(1000002.75));
  EXPECT_EQ(value_of("18446744073709551615"), Number(UINT64_MAX));
}

TEST(Parse, RefusesAMalformedNumber) {
  for (const char* text : {"1.5f", "2n", "1__0", "1_", "1.2.3", "0x", "0b2", "1e", "1e+"}) {
    EXPECT_THAT(evaluating(text), fails_with("is not a number")) << text;
  }
  EXPECT_THAT(evaluating("010"), fails_with("starts with a zero"));
  EXPECT_THAT(evaluating("18446744073709551616"), fails_with("more than 64 bits"));
  EXPECT_THAT(evaluating("1e999"), fails_with("range of a double"));
}

TEST(Parse, AnErrorGivesItsColumnInLetters) {
  EXPECT_THAT(evaluating("größe + * 2"), fails_with("column 9 of \"größe + * 2\"", "found \"*\""));
  EXPECT_THAT(evaluating("(1 + 2"), fails_with("column 7", "expected \")\", but found the end"));
  EXPECT_THAT(evaluating("1 2"), fails_with("column 3", "expected an operator"));
  EXPECT_THAT(evaluating("1 if 2"), fails_with("expected \"else\""));
  EXPECT_THAT(evaluating("1 + not 2"), fails_with("column 5"));
  EXPECT_THAT(evaluating(""), fails_with("column 1", "found the end"));
}

TEST(Parse, SaysWhatToWriteForTheSignsOfOtherLanguages) {
  EXPECT_THAT(evaluating("1 && 2"), fails_with("write and"));
  EXPECT_THAT(evaluating("1 ? 2 : 3"), fails_with("A if CONDITION else B"));
  EXPECT_THAT(evaluating("n = 2"), fails_with("write =="));
  EXPECT_THAT(evaluating("n\u22121"), fails_with("write -"));
  EXPECT_THAT(evaluating("1\u00a0+ 2"), fails_with("a plain space"));
  EXPECT_THAT(evaluating("n\u00b2"), fails_with("U+00B2"));
  EXPECT_THAT(evaluating("caf\xe9"), fails_with("column 4 of the expression", "not UTF-8"));
}

TEST(Parse, ChecksAFunctionsNameAndArguments) {
  EXPECT_THAT(evaluating("ceildiv(1, 2)"), fails_with("did you mean \"ceil_div\""));
  EXPECT_THAT(evaluating("sqrt(1, 2)"), fails_with("takes 1 argument, not 2"));
  EXPECT_THAT(evaluating("min(1)"), fails_with("at least 2 arguments"));
  EXPECT_THAT(evaluating("size(3)"), fails_with("a buffer's name"));
  EXPECT_THAT(evaluating("shape(a)"), fails_with("an axis"));
}

TEST(Parse, TakesExpressionsUpToItsLimitsAndNoFurther) {
  EXPECT_EQ(value_of(times(199, "(") + "1" + times(199, ")")), Number(int64_t{1}));
  EXPECT_EQ(value_of(times(199, "1+") + "1"), Number(int64_t{200}));
  for (const char* part : {"(", "-", "+", "1+", "1<", "2**", "abs(", "a[", "1 or "}) {
    EXPECT_THAT(evaluating(times(1500, part) + "1"), fails_with("more than 200")) << part;
  }
  EXPECT_THAT(evaluating("1" + times(expr::max_length, " ")), fails_with("at most 10000 bytes"));
}

TEST(Parse, TheMiddleOfAChainIsWorkedOutOnceHoweverDeepChainsNest) {
  const auto nested = Expression::parse(times(60, "0 < (") + "i" + times(60, ") < 2"));
  EXPECT_THAT(doubles_of(tabulate(nested, Names(), {DType::int32, {3}})),
              testing::ElementsAre(0, 1, 0));
}

TEST(Expression, TellsWhatItUses) {
  const auto expression = Expression::parse("min(n, size(a)) + initial(b) * n + c[i]");
  EXPECT_THAT(expression.names(), UnorderedElementsAre("n", "a", "b", "c"));
  EXPECT_TRUE(expression.mentions("i"));
  EXPECT_TRUE(expression.mentions("a"));
  EXPECT_FALSE(expression.mentions("min"));
  EXPECT_TRUE(expression.reads_elements());
  EXPECT_FALSE(Expression::parse("shape(a, 0)").reads_elements());
}

TEST(Expression, AConstantKeepsItsTypeAndTheDefaultIsZero) {
  EXPECT_EQ(evaluate(Expression::constant(2.0), Names()), Number(2.0));
  EXPECT_EQ(Expression::constant(-0.5).text(), "-0.5");
  EXPECT_EQ(evaluate(Expression(), Names()), Number(int64_t{0}));
}

TEST(Expression, ANameIsAWordThatIsNeitherAKeywordNorTheIndex) {
  for (const char* name : {"a", "_x2", "größe", "σ", "幅", "iffy", "pi"})
    EXPECT_TRUE(expr::is_name(name)) << name;
  for (const char* other : {"", "i", "if", "True", "2x", "a b", " a", "a-b", "a.b", "\xff"}) {
    EXPECT_FALSE(expr::is_name(other)) << other;
  }
}

TEST(Expression, RandomTextGivesValuesOrAnInputError) {
  constexpr std::array parts{
      "1",    "0",        "i",    "a",      "2.5",  "3j",    "0xffffffffffffffff",
      "nan",  "(",        ")",    "[",      "]",    ",",     "+",
      "-",    "*",        "//",   "%",      "**",   "<<",    "<",
      "==",   "~",        " if ", " else ", " or ", " not ", "min(",
      "int(", "shape(a,", "\xc3", "e"};
  const Names scope{{"a", array_of<int8_t>({DType::int8, {3}}, {-1, 0, 1})}};
  std::seed_seq seed{1};
  std::mt19937 random(seed);
  int evaluated = 0;
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (size_t left = 1 + random() % 7; left > 0; --left) text += parts[random() % parts.size()];
    try {
      elements_of<double>(tabulate(Expression::parse(text), scope, {DType::complex128, {3}}));
      ++evaluated;
    } catch (const Error& error) {
      ASSERT_EQ(error.kind(), ErrorKind::input) << text;
    }
  }
  EXPECT_GT(evaluated, 500);
}

}  // namespace
}  // namespace kerndock::test
