#include "engine/outputs.hpp"

#include <algorithm>

#include "engine/split/result_exchange.hpp"

namespace kerndock::engine {

formats::WriteOptions write_options(const job::Output& spec, const Scope& scope) {
  formats::WriteOptions options = spec.options;
  if (options.key) options.key = scope.text({spec.path.place, *options.key});
  for (std::string& name : options.columns) name = scope.text({spec.path.place, name});
  return options;
}

std::array<double, 2> range_of(const job::Output& spec, const Scope& scope) {
  return {to_double(scope.number(spec.range[0])), to_double(scope.number(spec.range[1]))};
}

void share_files(std::vector<PlannedOutput>& outputs, const Buffers& buffers) {
  std::map<std::filesystem::path, size_t> numbers;
  std::vector<std::vector<PlannedOutput*>> files;
  for (PlannedOutput& output : outputs) {
    std::error_code error;
    const auto real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(output.path), error);
    output.file = numbers.emplace(error ? output.path : real, files.size()).first->second;
    files.resize(numbers.size());
    files[output.file].push_back(&output);
  }
  for (const auto& sharers : files) {
    if (sharers.size() == 1) continue;
    const bool lengths_are_open = std::ranges::any_of(sharers, [&](const PlannedOutput* output) {
      return buffers.find(output->spec->buffer)->provisional;
    });
    std::vector<formats::Array> arrays;
    for (PlannedOutput* output : sharers) {
      output->options.shares_file = true;
      output->bytes.reset();
      Shape& shape = arrays.emplace_back(formats::Array{output->type, output->options}).type.shape;
      if (lengths_are_open && !shape.empty()) shape[0] = 1;  // they are compared when written
    }
    at(sharers[1]->spec->path.place, [&] { formats::check_shared(sharers[0]->path, arrays); });
    for (PlannedOutput* output : sharers) output->path = sharers[0]->path;  // one name a file
  }
}

Outputs::Outputs(const Plan& plan) : plan_(plan) {
  for (const PlannedOutput& output : plan.outputs) {
    if (output.file < files_.size()) continue;
    at(output.spec->path.place, [&] { files_.emplace_back(output.path); });
  }
}

void Outputs::reserve_in_background() {
  const auto is_large = [](const PlannedOutput& output) { return output.bytes > piece_bytes; };
  if (std::ranges::none_of(plan_.outputs, is_large)) return;
  reserved_ = std::async(std::launch::async, [this, is_large] {
    for (const PlannedOutput& output : plan_.outputs) {
      if (is_large(output))
        at(output.spec->path.place, [&] { files_[output.file].reserve(*output.bytes); });
    }
  });
}

std::byte* Outputs::sink(const std::string& buffer, const TensorType& type) {
  if (reserved_.valid()) reserved_.get();
  const auto output = std::ranges::find(plan_.outputs, buffer,
                                        [](const PlannedOutput& one) { return one.spec->buffer; });
  const size_t index = output->file;
  std::byte*& place = sinks_[index];
  if (place == nullptr) place = formats::map_elements(files_[index], type, output->options);
  return place;
}

void Outputs::write(const Buffers& buffers, platform::ThreadPool& pool) {
  if (reserved_.valid()) reserved_.get();
  const Scope scope(*plan_.variables, buffers);
  std::vector<std::vector<const PlannedOutput*>> contents(files_.size());
  for (const PlannedOutput& output : plan_.outputs) contents[output.file].push_back(&output);

  for (size_t index = 0; index < files_.size(); ++index) {
    if (sinks_[index] != nullptr) continue;
    std::vector<SourcePtr> sources;
    std::vector<formats::Array> arrays;
    for (const PlannedOutput* output : contents[index]) {
      const job::Output& spec = *output->spec;
      formats::WriteOptions options = output->options;
      if (options.range) options.range = range_of(spec, scope);
      buffers.get(spec.buffer, "outputs");
      const SourcePtr& source = sources.emplace_back(buffers.source(spec.buffer));
      arrays.push_back({source->type(), std::move(options), source.get()});
    }
    at(contents[index][0]->spec->path.place, [&] {
      if (!ResultExchange::write_together(files_[index], *sources[0], arrays[0].options, pool))
        formats::write(files_[index], arrays, pool);
    });
  }
}

std::vector<OutputReport> Outputs::commit() {
  for (platform::OutputFile& file : files_) file.commit();
  std::vector<OutputReport> reports;
  reports.reserve(plan_.outputs.size());
  for (const PlannedOutput& output : plan_.outputs) {
    reports.push_back({output.spec->buffer, output.path});
  }
  return reports;
}

}  // namespace kerndock::engine
