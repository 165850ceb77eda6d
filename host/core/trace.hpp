#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <vector>

namespace kerndock {

/// A job's timeline, which any thread may add to.
class Trace {
 public:
  struct Span {
    std::string track;
    std::string name;
    double start;  // in microseconds, by a clock that all processes share
    double duration;
  };

  /// Later ones are dropped.
  static constexpr size_t most_spans = 100'000;

  static double now() {
    return std::chrono::duration<double, std::micro>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  void add(Span span) {
    const std::scoped_lock lock(mutex_);
    if (spans_.size() < most_spans) spans_.push_back(std::move(span));
  }

  /// A name for a further track on a device: "cuda:0", then "cuda:0 (2)".
  std::string new_track(const std::string& device) {
    const std::scoped_lock lock(mutex_);
    return ++tracks_ == 1 ? device : device + " (" + std::to_string(tracks_) + ")";
  }

  const std::vector<Span>& spans() const { return spans_; }

 private:
  std::mutex mutex_;
  std::vector<Span> spans_;
  size_t tracks_ = 0;
};

}  // namespace kerndock
