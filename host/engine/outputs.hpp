#pragma once

#include <future>

#include "engine/plan.hpp"
#include "engine/report.hpp"
#include "platform/descriptor_permit.hpp"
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

  /// For a job that has not passed: gives up the outputs that would replace a file which the job
  /// has read, and returns their paths.
  std::vector<std::filesystem::path> spare_inputs();

  /// Fills the files that no sink has.
  void write(const Buffers& buffers, platform::ThreadPool& pool);

  /// Gives the files their names. None is replaced until all of them are ready for it.
  std::vector<OutputReport> commit();

 private:
  struct File {
    std::vector<const PlannedOutput*> contents;
    std::optional<platform::DescriptorPermit> permit;
    /// With a permit it is open from the start. Without one, it is open only while it is written.
    std::optional<platform::OutputFile> output;
    std::byte* sink = nullptr;
    bool is_given_up = false;

    const PlannedOutput& first() const { return *contents[0]; }
    const std::string& place() const { return first().spec->path.place; }
  };

  static void open(File& file);

  const Plan& plan_;
  std::vector<File> files_;
  std::map<std::string_view, const PlannedOutput*> by_buffer_;
  std::future<void> reserved_;
};

}  // namespace kerndock::engine
