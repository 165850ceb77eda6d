#include "results/outputs.hpp"

#include <algorithm>

#include "plan/output_plan.hpp"

namespace kerndock::results {
namespace {

bool is_large(const plan::PlannedOutput& output) { return output.bytes > piece_bytes; }

size_t count_files(const std::vector<plan::PlannedOutput>& outputs) {
  return outputs.empty() ? 0 : std::ranges::max(outputs, {}, &plan::PlannedOutput::file).file + 1;
}

}  // namespace

Outputs::Outputs(const plan::Plan& plan) : plan_(plan), files_(count_files(plan.outputs)) {
  for (const plan::PlannedOutput& output : plan.outputs) {
    files_[output.file].contents.push_back(&output);
    by_buffer_[output.spec->buffer] = &output;
  }
  // Large files ask for permits first, since only they gain by being open early.
  for (const bool large : {true, false}) {
    for (File& file : files_) {
      if (is_large(file.first()) != large) continue;
      open(file);
      file.permit.emplace(platform::DescriptorPermit::Use::output);
      if (!file.permit->is_granted()) file.output.reset();
    }
  }
}

void Outputs::open(File& file) {
  at(file.place(), [&] { file.output.emplace(file.first().path); });
}

void Outputs::reserve_in_background() {
  if (std::ranges::none_of(plan_.outputs, is_large)) return;
  reserved_ = std::async(std::launch::async, [this] {
    for (File& file : files_) {
      if (!file.output || !is_large(file.first())) continue;
      at(file.place(), [&] { file.output->reserve(*file.first().bytes); });
    }
  });
}

std::byte* Outputs::sink(const std::string& buffer, const TensorType& type) {
  if (reserved_.valid()) reserved_.get();
  const plan::PlannedOutput& output = *by_buffer_.at(buffer);
  File& file = files_[output.file];
  if (file.sink == nullptr && file.output) {
    file.sink = formats::map_elements(*file.output, type, output.options);
  }
  return file.sink;
}

std::vector<std::filesystem::path> Outputs::spare_inputs() {
  std::vector<std::filesystem::path> spared;
  for (File& file : files_) {
    if (file.first().replaces != plan::PlannedOutput::Replaces::input) continue;
    file.is_given_up = true;
    spared.push_back(file.first().path);
  }
  return spared;
}

void Outputs::write(const steps::Buffers& buffers, platform::ThreadPool& pool,
                    const SharedWriter& write_together) {
  if (reserved_.valid()) reserved_.get();
  const steps::Scope scope(*plan_.variables, buffers);
  for (File& file : files_) {
    if (file.sink != nullptr || file.is_given_up) continue;
    std::vector<SourcePtr> sources;
    std::vector<formats::Array> arrays;
    for (const plan::PlannedOutput* output : file.contents) {
      const job::Output& spec = *output->spec;
      formats::WriteOptions options = output->options;
      if (options.range) options.range = plan::range_of(spec, scope);
      buffers.get(spec.buffer, "outputs");
      const SourcePtr& source = sources.emplace_back(buffers.source(spec.buffer));
      arrays.push_back({source->type(), std::move(options), source.get()});
    }
    if (!file.output) open(file);
    at(file.place(), [&] {
      if (!write_together(*file.output, *sources[0], arrays[0].options, pool))
        formats::write(*file.output, arrays, pool);
      if (!file.permit->is_granted()) file.output->close();
    });
  }
}

std::vector<OutputReport> Outputs::commit() {
  std::vector<File*> order;
  for (File& file : files_) {
    if (!file.is_given_up) order.push_back(&file);
  }
  // Creating a new name may still find the disk full, so new files come first. Files that replace
  // the job's inputs come last.
  std::ranges::stable_sort(order, {}, [](const File* file) { return file->first().replaces; });
  for (File* file : order) at(file->place(), [&] { file->output->prepare(); });
  for (File* file : order) at(file->place(), [&] { file->output->commit(); });

  std::vector<OutputReport> reports;
  for (const plan::PlannedOutput& output : plan_.outputs) {
    if (!files_[output.file].is_given_up) reports.push_back({output.spec->buffer, output.path});
  }
  return reports;
}

}  // namespace kerndock::results
