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

std::byte* Outputs::sink(const std::string& buffer, const TensorType& type) {
  if (reserved_.valid()) reserved_.get();
  const auto output = std::ranges::find(plan_.outputs, buffer,
                                        [](const PlannedOutput& one) { return one.spec->buffer; });
  const size_t index = output - plan_.outputs.begin();
  std::byte*& place = sinks_[index];
  if (place == nullptr) place = formats::map_elements(files_[index], type, output->options);
  return place;
}

void Outputs::write(const Buffers& buffers, platform::ThreadPool& pool) {
  if (reserved_.valid()) reserved_.get();
  const Scope scope(*plan_.variables, buffers);

  for (size_t index = 0; index < files_.size(); ++index) {
    if (sinks_[index] != nullptr) continue;
    const job::Output& spec = *plan_.outputs[index].spec;
    formats::WriteOptions options = plan_.outputs[index].options;
    if (options.range) {
      options.range = {to_double(scope.number(spec.range[0])),
                       to_double(scope.number(spec.range[1]))};
    }
    buffers.get(spec.buffer, "outputs");
    at(spec.path.place,
       [&] { formats::write(files_[index], *buffers.source(spec.buffer), options, pool); });
  }
}

std::vector<OutputReport> Outputs::commit() {
  std::vector<OutputReport> reports;
  for (size_t index = 0; index < files_.size(); ++index) {
    files_[index].commit();
    reports.push_back({plan_.outputs[index].spec->buffer, files_[index].path()});
  }
  return reports;
}

}  // namespace kerndock::engine
