#include "plan/output_plan.hpp"

#include <algorithm>

#include "platform/file_identity.hpp"

namespace kerndock::plan {
namespace {

using OutputsByFile = std::vector<std::vector<PlannedOutput*>>;

/// Returns an output's options with the vars in its names filled in. The range is not set yet.
formats::WriteOptions write_options(const job::Output& spec, const steps::Scope& scope) {
  formats::WriteOptions options = spec.options;
  if (options.key) options.key = scope.text({spec.path.place, *options.key});
  for (std::string& name : options.columns) name = scope.text({spec.path.place, name});
  return options;
}

/// Refuses an output whose missing folder is the file of another output.
void refuse_nesting(const std::map<platform::FileIdentity, size_t>& numbers,
                    const OutputsByFile& files) {
  for (const auto& [entry, number] : numbers) {
    for (auto folder = std::filesystem::path(entry.below).parent_path(); folder.has_relative_path();
         folder = folder.parent_path()) {
      const auto found = numbers.find({entry.device, entry.number, folder.native()});
      if (found == numbers.end()) continue;
      const PlannedOutput& output = *files[number][0];
      throw input_error("{}: {} needs a folder where \"{}\" is written; give one another name",
                        output.spec->path.place, output.path.string(),
                        files[found->second][0]->spec->buffer);
    }
  }
}

}  // namespace

PlannedOutput plan_output(const job::Output& spec, const steps::Buffers& buffers,
                          const steps::Scope& scope) {
  const steps::Buffer& buffer = buffers.get(spec.buffer, "outputs");
  PlannedOutput output{&spec, scope.path(spec.path), write_options(spec, scope), buffer.type};
  if (!spec.range.empty()) {
    // A range that reads elements is evaluated again after the steps.
    output.options.range =
        steps::if_known([&] { return range_of(spec, scope); }).value_or(std::array{0.0, 1.0});
  }
  output.bytes = at(spec.path.place, [&] {
    return formats::check_writable(output.path, buffer.type, output.options);
  });
  if (buffer.provisional) output.bytes.reset();
  return output;
}

std::array<double, 2> range_of(const job::Output& spec, const steps::Scope& scope) {
  return {to_double(scope.number(spec.range[0])), to_double(scope.number(spec.range[1]))};
}

void share_files(std::vector<PlannedOutput>& outputs, const steps::Buffers& buffers) {
  std::map<platform::FileIdentity, size_t> numbers;
  OutputsByFile files;
  for (PlannedOutput& output : outputs) {
    output.file =
        numbers.emplace(platform::entry_identity(output.path), files.size()).first->second;
    files.resize(numbers.size());
    files[output.file].push_back(&output);
  }
  refuse_nesting(numbers, files);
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
      // Lengths that are still open are compared when the file is written.
      if (lengths_are_open && !shape.empty()) shape[0] = 1;
    }
    at(sharers[1]->spec->path.place, [&] { formats::check_shared(sharers[0]->path, arrays); });
    // All outputs of one file use the same name for it.
    for (PlannedOutput* output : sharers) output->path = sharers[0]->path;
  }
}

}  // namespace kerndock::plan
