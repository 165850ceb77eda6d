#pragma once

#include <future>

#include "plan/plan.hpp"
#include "platform/descriptor_permit.hpp"
#include "platform/output_file.hpp"
#include "results/report.hpp"

namespace kerndock::results {

/// A job's output files, from before its steps until all of them are complete.
class Outputs {
 public:
  /// Throws at once if an output cannot be written. Nothing appears on disk before commit().
  explicit Outputs(const plan::Plan& plan);

  /// Reserves disk space for the large files on another thread, while the device starts.
  void reserve_in_background();

  /// Returns memory through which a buffer's final elements go straight into its file, or null if
  /// the file or its format does not allow that.
  std::byte* sink(const std::string& buffer, const TensorType& type);

  /// Gives up the outputs that would replace a file which the job has read, and returns their
  /// paths. It is for a job that has not passed.
  std::vector<std::filesystem::path> spare_inputs();

  /// Has several ranks fill one file at once, and returns false if that does not apply to the file.
  using SharedWriter = std::function<bool(platform::OutputFile&, const Source&,
                                          const formats::WriteOptions&, platform::ThreadPool&)>;

  /// Writes the files that were not filled through a sink.
  void write(const steps::Buffers& buffers, platform::ThreadPool& pool,
             const SharedWriter& write_together);

  /// Gives the files their final names. No file is replaced until all of them are ready.
  std::vector<OutputReport> commit();

 private:
  /// One output file and the outputs that go into it.
  struct File {
    std::vector<const plan::PlannedOutput*> contents;
    std::optional<platform::DescriptorPermit> permit;
    /// If the permit is granted, the file is open from the start. Otherwise it is open only while
    /// it is written.
    std::optional<platform::OutputFile> output;
    std::byte* sink = nullptr;
    bool is_given_up = false;

    const plan::PlannedOutput& first() const { return *contents[0]; }
    const std::string& place() const { return first().spec->path.place; }
  };

  static void open(File& file);

  const plan::Plan& plan_;
  std::vector<File> files_;
  std::map<std::string_view, const plan::PlannedOutput*> by_buffer_;
  std::future<void> reserved_;
};

}  // namespace kerndock::results
