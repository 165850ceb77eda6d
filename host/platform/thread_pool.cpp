#include "platform/thread_pool.hpp"

#include <algorithm>
#include <utility>  // Boost 1.74 forgets it

#include <boost/asio/post.hpp>
#include <boost/asio/thread_pool.hpp>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>

namespace kerndock::platform {
namespace {

/// The state of one for_each(). The pool's threads share its ownership, because one of them may get
/// to it only after the loop has ended.
class Loop {
 public:
  Loop(size_t count, const std::function<void(size_t)>& body) : end_(count), body_(body) {}

  void work() {
    std::unique_lock lock(mutex_);
    while (next_ < end_) {
      const size_t index = next_++;
      ++running_;
      lock.unlock();
      std::exception_ptr failure;
      try {
        body_(index);
      } catch (...) {
        failure = std::current_exception();
      }
      lock.lock();
      --running_;
      if (failure && index < end_) {
        end_ = index;
        failure_ = failure;
      }
    }
    if (running_ == 0) idle_.notify_all();
  }

  void finish() {
    work();
    std::unique_lock lock(mutex_);
    idle_.wait(lock, [&] { return running_ == 0; });
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

 private:
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t next_ = 0;
  size_t end_;
  size_t running_ = 0;
  std::exception_ptr failure_;
  const std::function<void(size_t)>& body_;
};

}  // namespace

struct ThreadPool::Threads {
  std::once_flag started;
  std::optional<boost::asio::thread_pool> pool;
};

ThreadPool::ThreadPool(size_t size)
    : size_(std::max<size_t>(size, 1)), threads_(std::make_unique<Threads>()) {}

ThreadPool::~ThreadPool() = default;

void ThreadPool::for_each(size_t count, const std::function<void(size_t)>& body) {
  if (count == 1) return body(0);
  const auto loop = std::make_shared<Loop>(count, body);
  for (size_t helper = 1; helper < std::min(count, size_); ++helper) {
    std::call_once(threads_->started, [&] { threads_->pool.emplace(size_ - 1); });
    boost::asio::post(*threads_->pool, [loop] { loop->work(); });
  }
  loop->finish();
}

void ThreadPool::for_ranges(size_t total, size_t length,
                            const std::function<void(size_t, size_t)>& body) {
  for_each((total + length - 1) / length,
           [&](size_t index) { body(index * length, std::min(length, total - index * length)); });
}

}  // namespace kerndock::platform
