#pragma once

#include "measure/intercepted_run.hpp"
#include "results/compare.hpp"

// A kernel that does nothing, or reads only a part of its input, gives the right result if that
// result is all zeros, or is what the buffer held before. Such a result verifies no candidate.
namespace kerndock::measure {

/// Whether every element is a NaN, an infinity, or within the tolerance of zero.
bool is_blank(const Source& source, const results::Tolerance& tolerance,
              platform::ThreadPool& pool);

/// Reads all of a source into host memory.
SourcePtr host_copy(const Source& source, platform::ThreadPool& pool);

/// Finds out what a step does to each of the buffers that it may write, over all its passes.
class WriteRecord {
 public:
  /// What a step did to a buffer, from the weakest evidence that it works to the strongest.
  enum class Effect : uint8_t { never_written, blank, unchanged, changed };

  /// `tolerances` names the buffers to look at, and gives the differences that count as none.
  WriteRecord(std::map<std::string, results::Tolerance> tolerances, platform::ThreadPool& pool);

  /// Calls `run`, which must run one pass of the step, and looks at the buffers before and after.
  void watch(const PendingStep& pending, const steps::Buffers& buffers,
             const std::function<void()>& run);

  /// Returns the strongest effect that any pass had on a buffer.
  Effect effect_on(const std::string& buffer) const;

 private:
  Effect effect(const Source& after, const Source* before, const results::Tolerance& tolerance);

  std::map<std::string, results::Tolerance> tolerances_;
  platform::ThreadPool& pool_;
  std::map<std::string, Effect> effects_;
  size_t passes_ = 0;
  size_t bytes_seen_ = 0;
};

}  // namespace kerndock::measure
