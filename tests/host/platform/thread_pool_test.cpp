#include "platform/thread_pool.hpp"

#include <atomic>
#include <latch>
#include <thread>

#include "support/errors.hpp"

namespace kerndock::test {
namespace {

using platform::ThreadPool;

TEST(ThreadPool, RangesCoverEachIndexOnce) {
  ThreadPool pool(4);
  for (const size_t total : {0, 1, 63, 64, 1001}) {
    std::vector<int> visits(total);
    pool.for_ranges(total, 64, [&](size_t first, size_t count) {
      EXPECT_LE(count, 64);
      for (size_t k = first; k < first + count; ++k) ++visits.at(k);
    });
    EXPECT_EQ(visits, std::vector(total, 1));
  }
}

TEST(ThreadPool, RunsAsManyBodiesAtOnceAsItsSize) {
  ThreadPool pool(4);
  std::latch all_started(4);
  std::vector<std::thread::id> threads(4);
  pool.for_each(4, [&](size_t index) {
    threads[index] = std::this_thread::get_id();
    all_started.arrive_and_wait();
  });
  EXPECT_THAT(threads, testing::Contains(std::this_thread::get_id()).Times(1));
}

TEST(ThreadPool, RethrowsTheErrorOfTheLowestIndexEvenIfItComesLast) {
  ThreadPool pool(2);
  std::latch later_one_fails(1);
  std::atomic<int> started = 0;
  const auto body = [&](size_t index) {
    ++started;
    index == 0 ? later_one_fails.wait() : later_one_fails.count_down();
    throw input_error("index {}", index);
  };
  try {
    pool.for_each(100, body);
    ADD_FAILURE() << "no error";
  } catch (const Error& error) {
    EXPECT_STREQ(error.what(), "index 0");
  }
  EXPECT_EQ(started, 2);
}

TEST(ThreadPool, LoopsMayNestAndComeFromSeveralThreads) {
  ThreadPool pool(3);
  std::atomic<int> calls = 0;
  const auto nested = [&] {
    pool.for_each(10, [&](size_t) { pool.for_each(10, [&](size_t) { ++calls; }); });
  };
  std::thread other(nested);
  nested();
  other.join();
  EXPECT_EQ(calls, 200);
}

}  // namespace
}  // namespace kerndock::test
