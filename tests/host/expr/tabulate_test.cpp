#include <atomic>
#include <numeric>

#include "host/core/arrays.hpp"
#include "host/expr/names.hpp"
#include "platform/thread_pool.hpp"
#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using testing::ElementsAre;

SourcePtr table(std::string_view text, DType dtype, int64_t count,
                const expr::Scope& scope = Names()) {
  return tabulate(expr::Expression::parse(text), scope, {dtype, {count}});
}

/// Over several batches, and a part of one.
void expect_table(std::string_view text, double (*expected)(int i), const Names& scope = {}) {
  const std::vector<double> values = doubles_of(table(text, DType::float64, 1300, scope));
  for (int i = 0; i < 1300; ++i) ASSERT_EQ(values[i], expected(i)) << text << " at " << i;
}

/// Element i is i.
struct Counting : Source {
  mutable std::atomic<size_t> calls = 0;
  mutable std::atomic<size_t> elements = 0;

  explicit Counting(Shape shape) : Source({DType::int32, std::move(shape)}) {}

  void read(size_t first, size_t count, void* to) const override {
    EXPECT_LE(first + count, type().size());
    ++calls;
    elements += count;
    std::iota(static_cast<int32_t*>(to), static_cast<int32_t*>(to) + count, first);
  }
};

TEST(Tabulate, GivesAnyPartOfAnArrayTooLargeToHold) {
  EXPECT_THAT(
      elements_of<int64_t>(table("n * i", DType::int64, 1LL << 40, Names{{"n", int64_t{2}}}),
                           (1LL << 32) + 17, 2),
      ElementsAre(8589934626, 8589934628));
}

TEST(Tabulate, EachSideOfAChoiceSeesOnlyItsOwnElements) {
  expect_table("100 // (i % 3) if i % 3 else -1", [](int i) -> double {
    return i % 3 == 0 ? -1 : i % 3 == 1 ? 100 : 50;
  });
  expect_table("i % 4 and 6 / (i % 4)",
               [](int i) -> double { return i % 4 != 0 ? 6.0 / (i % 4) : 0; });
  expect_table("i % 4 or i + 0.5", [](int i) -> double { return i % 4 != 0 ? i % 4 : i + 0.5; });
  expect_table("1 < i % 7 < 6 != i % 11 > 2",
               [](int i) -> double { return 1 < i % 7 && i % 7 < 6 && i % 11 != 6 && i % 11 > 2; });
  expect_table("i if i >= 0 else 1 // 0", [](int i) -> double { return i; });
  expect_table("a[i + 1] if i < 1299 and i % 2 else a",
               [](int i) -> double { return i < 1299 ? i + i % 2 : i; },
               {{"a", std::make_shared<Counting>(Shape{1300})}});
}

TEST(Tabulate, AnIntegerStaysExactBesideFloatsInItsBatch) {
  EXPECT_THAT(elements_of<int64_t>(table("(2 ** 53 if i else 2.0) + 1", DType::int64, 2)),
              ElementsAre(3, 9007199254740993));
  EXPECT_THAT(doubles_of(table("2 ** (i - 1)", DType::float32, 3)), ElementsAre(0.5, 1, 2));
}

TEST(Tabulate, ABufferStandsForItsElementWhateverItsDTypeAndShape) {
  const Names scope{{"h", array_of<uint16_t>({DType::float16, {2, 1}}, {0x3800, 0xc000})},
                    {"on", array_of<uint8_t>({DType::boolean, {2}}, {0, 9})}};
  EXPECT_THAT(doubles_of(table("h + on", DType::float32, 2, scope)), ElementsAre(0.5, -1));
  EXPECT_THAT([&] { table("h", DType::float32, 3, scope); }, fails_with("has 2 elements where 3"));
}

TEST(Tabulate, Uint64BuffersUseTheirWholeRange) {
  const Names scope{{"u", array_of<uint64_t>({DType::uint64, {2}}, {INT64_MAX, 1})}};
  EXPECT_THAT(elements_of<uint64_t>(table("u + u + 1", DType::uint64, 2, scope)),
              ElementsAre(UINT64_MAX, 3));
}

TEST(Tabulate, CalculatesWithComplexBuffers) {
  const Names scope{{"z", array_of<float>({DType::complex64, {2}}, {3, 4, 0, -2})}};
  EXPECT_THAT(elements_of<float>(table("(z * z - i) / 2j", DType::complex64, 2, scope)),
              ElementsAre(12, 3.5, 0, 2.5));
  EXPECT_THAT(doubles_of(table("abs(z) + real(z) * imag(z)", DType::float32, 2, scope)),
              ElementsAre(17, 2));
  EXPECT_THAT([&] { doubles_of(table("z", DType::float32, 2, scope)); },
              fails_with("3+4j (element 0)"));
}

TEST(Tabulate, InitialIsTheScopesEarlierBuffer) {
  struct Check : Names {
    Check() : Names{{"a", array_of<int8_t>({DType::int8, {2}}, {10, 20})}} {}
    SourcePtr initial(std::string_view) const override {
      return array_of<int8_t>({DType::int8, {2}}, {1, 2});
    }
  };
  EXPECT_THAT(
      doubles_of(table("a + initial(a) + 100 * initial(a)[1 - i]", DType::int32, 2, Check())),
      ElementsAre(211, 122));
}

TEST(Tabulate, AnErrorNamesTheFirstElementAtFault) {
  EXPECT_THAT([] { doubles_of(table("1 / (i - 900) + 1 / (i - 800)", DType::float32, 1000)); },
              fails_with("at i = 800: 1 / 0 divides by zero"));
  EXPECT_THAT([] { elements_of<uint8_t>(table("i // 3", DType::uint8, 1000), 100, 900); },
              fails_with("256 (element 768) does not fit uint8"));
}

TEST(Tabulate, NamesAreCheckedBeforeAnyRead) {
  EXPECT_THAT([] { table("i + absent", DType::float32, 0); },
              fails_with("unknown name \"absent\""));
}

TEST(Tabulate, AnOperandIsReadOnceForTheWholeRange) {
  const auto a = std::make_shared<Counting>(Shape{100'000});
  const SourcePtr sum = table("a + a + a[7]", DType::int32, 100'000, Names{{"a", a}});
  EXPECT_EQ(elements_of<int32_t>(sum, 1000, 50'000).back(), 2 * 50'999 + 7);
  EXPECT_EQ(a->calls, 2);
  EXPECT_EQ(a->elements, 50'001);
}

TEST(Tabulate, ATranspositionReadsItsBufferOnceAndInLargePieces) {
  const auto a = std::make_shared<Counting>(Shape{1000, 700});
  const SourcePtr transposed =
      table("a[i % 1000, i // 1000]", DType::int32, 700'000, Names{{"a", a}});
  std::vector<int32_t> values(700'000);
  platform::ThreadPool(3).for_ranges(values.size(), 30'000, [&](size_t first, size_t count) {
    transposed->read(first, count, &values[first]);
  });
  for (int i = 0; i < 700'000; ++i) ASSERT_EQ(values[i], i % 1000 * 700 + i / 1000);
  EXPECT_EQ(a->elements, 700'000);
  EXPECT_LT(a->calls, 10);
}

TEST(Tabulate, ANeighbourThatWrapsAroundDoesNotReadAllBetween) {
  const auto a = std::make_shared<Counting>(Shape{1 << 28});
  EXPECT_THAT(elements_of<int32_t>(table("a[i - 1]", DType::int32, 1 << 28, Names{{"a", a}}), 0, 3),
              ElementsAre((1 << 28) - 1, 0, 1));
  EXPECT_LT(a->elements, 1 << 20);
}

/// `levels` pairs of fills. Each of a pair has the same `text`, in which v and w are the pair
/// before, or else `bottom`.
SourcePtr ladder(std::string_view text, int levels, const SourcePtr& bottom) {
  const auto size = static_cast<int64_t>(bottom->type().size());
  SourcePtr v = bottom;
  SourcePtr w = bottom;
  for (int level = 0; level < levels; ++level) {
    const Names scope{{"v", v}, {"w", w}, {"n", size}};
    v = table(text, DType::int32, size, scope);
    w = table(text, DType::int32, size, scope);
  }
  return v;
}

TEST(FillsOfFills, ComputeEachElementOnce) {
  const auto bottom = std::make_shared<Counting>(Shape{1LL << 30});
  const std::vector<int32_t> values =
      elements_of<int32_t>(ladder("max(v, w) + 1", 500, bottom), 70'000, 5000);
  for (int k = 0; k < 5000; ++k) ASSERT_EQ(values[k], 70'500 + k);
  // Two fills use the bottom under two names, and whole pages are computed.
  EXPECT_LT(bottom->elements, 4 * 8000);
}

TEST(FillsOfFills, MayUseNeighboursTheFirstElementOrTheOtherEnd) {
  const auto bottom = std::make_shared<Counting>(Shape{1LL << 30});
  const auto top = [&](std::string_view text) {
    return elements_of<int32_t>(ladder(text, 40, bottom), 1'000'447, 2);
  };
  EXPECT_THAT(top("max(v[i - 1], w, v[i + 1])"), ElementsAre(1'000'487, 1'000'488));
  EXPECT_THAT(top("v + w[1] - v[0]"), ElementsAre(1'000'487, 1'000'488));
  EXPECT_THAT(top("min(v[n - 1 - i], w) + 1"), ElementsAre(1'000'487, 1'000'488));
  EXPECT_THAT(top("v[w] if i % 2 else w[v]"), ElementsAre(1'000'447, 1'000'448));
}

TEST(FillsOfFills, MayJumpAcrossMoreThanTheCacheFirstHolds) {
  // Each page of a fill uses a thousand pages of the fill before it.
  constexpr int64_t size = 1100 * 1024;
  const auto bottom = std::make_shared<Counting>(Shape{size});
  const SourcePtr top = ladder("v[(i * 1025 + 1) % n]", 5, bottom);
  const std::vector<int32_t> values = elements_of<int32_t>(top, 0, 2000);
  for (int64_t k = 0; k < 2000; ++k) {
    int64_t index = k;
    for (int level = 0; level < 5; ++level) index = (index * 1025 + 1) % size;
    ASSERT_EQ(values[k], index);
  }
}

TEST(FillsOfFills, AreReadByManyThreadsAtOnce) {
  const SourcePtr top =
      ladder("v[(i + 700) % n] + w - v", 12, std::make_shared<Counting>(Shape{30'001}));
  std::vector<int32_t> values(30'001);
  platform::ThreadPool(4).for_ranges(values.size(), 1500, [&](size_t first, size_t count) {
    top->read(first, count, &values[first]);
  });
  for (int i = 0; i < 30'001; ++i) ASSERT_EQ(values[i], (i + 12 * 700) % 30'001);
}

TEST(FillsOfFills, MayEachBeAsDeepAsAnExpressionCan) {
  std::string sum = "v[i]";
  for (int term = 0; term < 190; ++term) sum += " + 1";
  EXPECT_THAT(elements_of<int32_t>(ladder(sum, 500, std::make_shared<Counting>(Shape{2}))),
              ElementsAre(95'000, 95'001));
}

TEST(FillsOfFills, NameOnlyTheFillAtFault) {
  const SourcePtr bottom = table("1 // (a - 1500)", DType::int32, 3000,
                                 Names{{"a", std::make_shared<Counting>(Shape{3000})}});
  EXPECT_THAT([&] { elements_of<int32_t>(ladder("max(v, w)", 100, bottom)); },
              testing::ThrowsMessage<Error>(
                  testing::StrEq("in the fill of \"v\": at i = 1500: 1 // 0 divides by zero")));
}

}  // namespace
}  // namespace kerndock::test
