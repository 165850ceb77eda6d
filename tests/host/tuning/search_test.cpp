#include "tuning/search/search.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numeric>

#include "host/job/spaces.hpp"

namespace kerndock::test {
namespace {

using Timer = std::function<std::optional<double>(size_t index)>;

std::vector<size_t> searched(const job::Space& space, uint64_t seed, size_t budget,
                             const Timer& timer, size_t at_a_time = 1000) {
  tuning::Search search(space, seed);
  std::vector<size_t> tried;
  for (;;) {
    const std::vector<size_t> batch = search.next_batch(std::min(budget - tried.size(), at_a_time));
    if (batch.empty()) return tried;
    for (const size_t index : batch) search.tell(index, timer(index));
    tried.insert(tried.end(), batch.begin(), batch.end());
  }
}

/// 20,736 configurations. The best is at the value indexes 2, 9, 5 and 7, and a quarter fail.
class SearchOfABowl : public testing::Test {
 protected:
  job::Space space = space_of(
      {counting("a", 1, 12), counting("b", 1, 12), counting("c", 1, 12), counting("d", 1, 12)});
  Timer bowl = [this](size_t index) -> std::optional<double> {
    const job::Configuration at = space[index];
    if (at[0] > 8) return std::nullopt;
    const auto square = [](int x) { return x * x; };
    return 1 + square(at[0] - 2) + square(at[1] - 9) + square(at[2] - 5) + square(at[3] - 7);
  };
};

TEST_F(SearchOfABowl, ItComesCloseToTheBottomAndLearnsToAvoidFailures) {
  const std::vector<size_t> tried = searched(space, 1, 72, bowl);
  // 33 configurations are this good, so 72 random ones would have one in one run of nine.
  const auto good = [&](size_t index) { return bowl(index).value_or(99) <= 3; };
  EXPECT_GE(std::ranges::count_if(tried, good), 3);
  const auto fails = [&](size_t index) { return !bowl(index); };
  EXPECT_LT(std::count_if(tried.begin() + 16, tried.end(), fails), 7);
}

TEST_F(SearchOfABowl, TheSeedAloneDecidesWhatIsTried) {
  const std::vector<size_t> tried = searched(space, 7, 32, bowl);
  EXPECT_EQ(searched(space, 7, 32, bowl, 3), tried);
  EXPECT_EQ(searched(space, 7, 27, bowl), std::vector(tried.begin(), tried.begin() + 27));
  EXPECT_NE(searched(space, 8, 32, bowl), tried);
}

TEST_F(SearchOfABowl, NeitherTheOrderOfResultsNorTheirUnitMatters) {
  tuning::Search search(space, 7);
  std::vector<size_t> tried = search.next_batch(100);
  for (size_t k = tried.size(); k-- > 0;) {
    const auto ms = bowl(tried[k]);
    search.tell(tried[k], ms ? std::optional(*ms * 1000) : ms);
  }
  std::ranges::copy(search.next_batch(100), std::back_inserter(tried));
  EXPECT_EQ(tried, searched(space, 7, 24, bowl));
}

TEST(Search, EveryConfigurationComesOnceWhateverTheResults) {
  const job::Space space =
      space_of({counting("a", -3, 8), {"t", {"x", "y", "z"}}, counting("one", 1, 1)}, {"a != 2"});
  std::vector<size_t> all(33);
  std::iota(all.begin(), all.end(), 0);
  for (const Timer& timer : std::vector<Timer>{
           [](size_t index) { return index % 7; }, [](size_t) { return 1.0; },
           [](size_t) { return std::nullopt; }, [](size_t) { return std::nan(""); }}) {
    EXPECT_THAT(searched(space, 3, 1000, timer), testing::UnorderedElementsAreArray(all));
  }
}

TEST(Search, WhatItWasToldBeforehandIsNotProposed) {
  const job::Space space = space_of({counting("a", 1, 3)});
  tuning::Search search(space, 0);
  search.tell(1, 5.0);
  EXPECT_THAT(search.next_batch(10), testing::UnorderedElementsAre(0, 2));
  EXPECT_THAT(search.next_batch(10), testing::IsEmpty());
}

TEST(Search, AnEmptySpaceHasNoBatch) {
  const job::Space space = space_of({counting("a", 1, 3)}, {"a > 3"});
  EXPECT_THAT(tuning::Search(space, 0).next_batch(10), testing::IsEmpty());
}

}  // namespace
}  // namespace kerndock::test
