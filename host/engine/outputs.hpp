#pragma once

#include <deque>
#include <future>

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "platform/output_file.hpp"

namespace kerndock::engine {

/// A job's output files, from before its steps until all of them are whole.
class Outputs {
 public:
  /// Fails at once if one could not be written. Nothing shows on disk before write() ends.
  explicit Outputs(const Plan& plan);

  /// Claims the space of large files on another thread, while the device starts.
  void reserve_in_background();

  std::vector<OutputReport> write(const Buffers& buffers, platform::ThreadPool& pool);

 private:
  const Plan& plan_;
  std::deque<platform::OutputFile> files_;
  std::future<void> reserved_;
};

}  // namespace kerndock::engine
