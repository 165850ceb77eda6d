#include "core/strides.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

namespace kerndock::test {
namespace {

/// A small array with random strides, somewhere in a block of memory.
struct RandomView {
  RandomView(std::mt19937& random, std::byte* middle) {
    const auto between = [&](int low, int high) {
      return std::uniform_int_distribution(low, high)(random);
    };
    type.dtype = between(0, 1) == 0 ? DType::int16 : DType::float64;
    for (int axes = between(0, 3); axes > 0; --axes) {
      type.shape.push_back(between(1, 4));
      strides.push_back(between(-9, 9));
    }
    data = middle + between(-20, 20) * static_cast<int64_t>(size_of(type.dtype));
  }

  std::multiset<const std::byte*> bytes() const {
    std::multiset<const std::byte*> all;
    for (size_t index = 0; index < type.size(); ++index) {
      const Shape position = unravel(index, type.shape);
      int64_t offset = 0;
      for (size_t axis = 0; axis < position.size(); ++axis)
        offset += position[axis] * strides[axis];
      const std::byte* element = data + offset * static_cast<int64_t>(size_of(type.dtype));
      for (size_t byte = 0; byte < size_of(type.dtype); ++byte) all.insert(element + byte);
    }
    return all;
  }

  TensorType type;
  Shape strides;
  std::byte* data;
};

TEST(Strides, SpansAndOverlapsAgreeWithAListOfEveryByte) {
  std::vector<std::byte> memory(4096);
  std::mt19937 random(7);  // NOLINT: the test is to be the same on every run
  int overlaps = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    const RandomView first(random, &memory[2048]);
    const RandomView second(random, &memory[2048]);
    const auto mine = first.bytes();
    const auto theirs = second.bytes();
    const ByteSpan span = byte_span_of(first.type, first.strides);
    ASSERT_EQ(first.data - span.before, *mine.begin());
    ASSERT_EQ(*mine.begin() + span.bytes - 1, *mine.rbegin());
    const bool has_duplicates = std::ranges::adjacent_find(mine) != mine.end();
    ASSERT_TRUE(!has_duplicates || may_overlap_itself(first.type.shape, first.strides));
    const bool shares = std::ranges::find_first_of(mine, theirs) != mine.end();
    ASSERT_EQ(may_share_bytes({first.data, first.type, first.strides},
                              {second.data, second.type, second.strides}),
              shares)
        << trial;
    overlaps += shares ? 1 : 0;
  }
  EXPECT_GT(overlaps, 100);
}

}  // namespace
}  // namespace kerndock::test
