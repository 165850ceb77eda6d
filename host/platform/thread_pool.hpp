#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace kerndock::platform {

/// Counts the cores that this process may use.
size_t core_count();

/// Spreads loops over the cores. Its threads start with the first loop that needs them.
class ThreadPool {
 public:
  explicit ThreadPool(size_t size = core_count());
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  /// Returns how many calls of a loop's body can run at once, including the calling thread's.
  size_t size() const { return size_; }

  /// Calls `body` for each index below `count`. The indexes are handed out in order, and the
  /// calling thread takes part. After an exception no further index starts, and the exception of
  /// the lowest index is rethrown. Loops may nest, and several threads may run loops at once.
  void for_each(size_t count, const std::function<void(size_t index)>& body);

  /// Works as for_each() does, on consecutive ranges of at most `length` that cover `total`.
  void for_ranges(size_t total, size_t length,
                  const std::function<void(size_t first, size_t count)>& body);

 private:
  struct Threads;
  size_t size_;
  std::unique_ptr<Threads> threads_;
};

}  // namespace kerndock::platform
