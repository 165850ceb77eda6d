#pragma once

#include <deque>
#include <future>

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "platform/output_file.hpp"

namespace kerndock::engine {

/// With the vars in its names filled in, and no range yet.
formats::WriteOptions write_options(const job::Output& spec, const Scope& scope);

/// Of an output that has one.
std::array<double, 2> range_of(const job::Output& spec, const Scope& scope);

/// Numbers the outputs' files, and refuses outputs that name a file which cannot hold them all.
void share_files(std::vector<PlannedOutput>& outputs, const Buffers& buffers);

/// A job's output files, from before its steps until all of them are whole.
class Outputs {
 public:
  /// Fails at once if one could not be written. Nothing shows on disk before commit().
  explicit Outputs(const Plan& plan);

  /// Claims the space of large files on another thread, while the device starts.
  void reserve_in_background();

  /// Where a buffer's final elements may go straight into its file, if its format allows.
  std::byte* sink(const std::string& buffer, const TensorType& type);

  /// Fills the files that no sink has.
  void write(const Buffers& buffers, platform::ThreadPool& pool);
  std::vector<OutputReport> commit();

 private:
  const Plan& plan_;
  std::deque<platform::OutputFile> files_;
  std::map<size_t, std::byte*> sinks_;  // by file
  std::future<void> reserved_;
};

}  // namespace kerndock::engine
