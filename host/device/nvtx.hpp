#pragma once

#include <string>

namespace kerndock::device {

/// Names a stretch of this thread's work in Nsight's timelines. Without a profiler it costs a few
/// nanoseconds.
class NamedRange {
 public:
  explicit NamedRange(const std::string& name);
  ~NamedRange();
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;
};

}  // namespace kerndock::device
