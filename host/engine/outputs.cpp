#include "engine/outputs.hpp"

#include <algorithm>

namespace kerndock::engine {

Outputs::Outputs(const Plan& plan) : plan_(plan) {
  for (const PlannedOutput& output : plan.outputs) {
    at(output.spec->path.place, [&] { files_.emplace_back(output.path); });
  }
}

void Outputs::reserve_in_background() {
  const auto is_large = [](const PlannedOutput& output) { return output.bytes > piece_bytes; };
  if (std::ranges::none_of(plan_.outputs, is_large)) return;
  reserved_ = std::async(std::launch::async, [this, is_large] {
    for (size_t index = 0; index < files_.size(); ++index) {
      const PlannedOutput& output = plan_.outputs[index];
      if (is_large(output))
        at(output.spec->path.place, [&] { files_[index].reserve(*output.bytes); });
    }
  });
}

std::vector<OutputReport> Outputs::write(const Buffers& buffers, platform::ThreadPool& pool) {
  if (reserved_.valid()) reserved_.get();
  const Scope scope(*plan_.variables, buffers);
  std::vector<OutputReport> reports;
  for (size_t index = 0; index < files_.size(); ++index) {
    const job::Output& spec = *plan_.outputs[index].spec;
    formats::WriteOptions options = plan_.outputs[index].options;
    if (options.range) {
      options.range = {to_double(scope.number(spec.range[0])),
                       to_double(scope.number(spec.range[1]))};
    }
    buffers.get(spec.buffer, "outputs");
    at(spec.path.place,
       [&] { formats::write(files_[index], *buffers.source(spec.buffer), options, pool); });
    reports.push_back({spec.buffer, files_[index].path()});
  }
  for (platform::OutputFile& file : files_) file.commit();
  return reports;
}

}  // namespace kerndock::engine
