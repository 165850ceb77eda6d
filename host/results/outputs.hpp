#pragma once

#include <future>

#include "plan/plan.hpp"
#include "platform/descriptor_permit.hpp"
#include "platform/output_file.hpp"
#include "results/report.hpp"

namespace kerndock::results {

/// A job's output files, from before its steps until all of them are whole.
class Outputs {
 public:
  /// Fails at once if one could not be written. Nothing shows on disk before commit().
  explicit Outputs(const plan::Plan& plan);

  /// Claims the space of large files on another thread, while the device starts.
  void reserve_in_background();

  /// Where a buffer's final elements may go straight into its file, if its format allows.
  std::byte* sink(const std::string& buffer, const TensorType& type);

  /// For a job that has not passed: gives up the outputs that would replace a file which the job
  /// has read, and returns their paths.
  std::vector<std::filesystem::path> spare_inputs();

  /// Has several ranks fill one file at once, and returns false if that does not apply to the file.
  using SharedWriter = std::function<bool(platform::OutputFile&, const Source&,
                                          const formats::WriteOptions&, platform::ThreadPool&)>;

  /// Fills the files that no sink has.
  void write(const steps::Buffers& buffers, platform::ThreadPool& pool,
             const SharedWriter& write_together);

  /// Gives the files their names. None is replaced until all of them are ready for it.
  std::vector<OutputReport> commit();

 private:
  struct File {
    std::vector<const plan::PlannedOutput*> contents;
    std::optional<platform::DescriptorPermit> permit;
    /// With a permit it is open from the start. Without one, it is open only while it is written.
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
