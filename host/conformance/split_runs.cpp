#include "conformance/split_runs.hpp"

#include <deque>
#include <set>

#include "launch/bound_op.hpp"
#include "run/split/reduction.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::conformance {
namespace {

std::vector<std::byte> all_bytes_of(const Source& source) {
  std::vector<std::byte> bytes(source.type().bytes());
  if (!bytes.empty()) source.read(0, source.type().size(), bytes.data());
  return bytes;
}

void reverse_elements(std::vector<std::byte>& bytes, DType dtype) {
  std::ranges::reverse(bytes);
  for (size_t at = 0; at < bytes.size(); at += size_of(dtype))
    std::ranges::reverse(std::span(bytes).subspan(at, size_of(dtype)));
}

/// Puts one whole output together from the results of its parts.
class Assembly {
 public:
  Assembly(const launch::Operand& whole, size_t rows)
      : role_(whole.role),
        row_bytes_(whole.type.bytes() / rows),
        result_{whole.buffer, whole.type, std::vector<std::byte>(whole.type.bytes())},
        reduction_(whole.role, whole.type) {}

  void add(const Result& part, run::Range own, run::Range window) {
    if (is_reduction(role_)) return reduction_.add(*part.source());
    std::copy_n(&part.bytes[(own.first - window.first) * row_bytes_], own.size() * row_bytes_,
                &result_.bytes[own.first * row_bytes_]);
  }

  Result finish() {
    if (is_reduction(role_)) result_.bytes = all_bytes_of(*reduction_.result({}));
    return std::move(result_);
  }

 private:
  Role role_;
  size_t row_bytes_;
  Result result_;
  run::Reduction reduction_;
};

/// Cuts a part's inputs out of the inputs of the whole step.
std::vector<SourcePtr> inputs_of_part(const launch::BoundStep& part, std::vector<SourcePtr> inputs,
                                      size_t first_row, size_t rows) {
  for (size_t index = 0; index < inputs.size(); ++index) {
    const launch::Operand& operand = part.operands[index];
    SourcePtr& input = inputs[index];
    if (input && operand.role == Role::rows)
      input = slice(input, first_row * (input->type().size() / rows), operand.type.shape);
  }
  return inputs;
}

}  // namespace

std::optional<std::vector<Result>> run_in_parts(const loader::PluginPtr& plugin,
                                                const loader::Op& op, const TestCase& test,
                                                device::Device& device, const RunSetup& setup) {
  const launch::BoundOp whole(plugin, op, test.given, {}, "plan");
  const size_t rows = whole.rows.value_or(0);
  if (rows < 2) return std::nullopt;
  std::vector<SourcePtr> inputs;
  for (size_t index = 0; index < op.args.size(); ++index) {
    if (op.args[index].is_tensor()) inputs.push_back(test.inputs[index]);
  }
  std::deque<Assembly> outputs;
  for (const launch::Operand& operand : whole.operands) {
    if (operand.written) outputs.emplace_back(operand, rows);
  }

  // The middle part is a single row, with both of its halos.
  const size_t middle = rows / 3;
  for (const run::Range own :
       {run::Range{0, middle}, run::Range{middle, middle + 1}, run::Range{middle + 1, rows}}) {
    if (own.size() == 0) continue;
    const run::Range window = own.grown(whole.halo, rows);
    at(fmt::format("as the part with rows {} to {}", window.first, window.end - 1), [&] {
      const std::unique_ptr<launch::BoundStep> part = whole.for_rows(window.first, window.size());
      const std::vector<Result> written =
          run_part_guarded(*part, inputs_of_part(*part, inputs, window.first, rows), device, setup);
      for (size_t index = 0; index < written.size(); ++index)
        outputs[index].add(written[index], own, window);
    });
  }
  std::vector<Result> results;
  results.reserve(outputs.size());
  for (Assembly& output : outputs) results.push_back(output.finish());
  return results;
}

std::optional<std::vector<Result>> run_reversed(const loader::PluginPtr& plugin,
                                                const loader::Op& op, TestCase test,
                                                device::Device& device, const RunSetup& setup) {
  const loader::OpCall call(plugin, op, test.given, {}, "plan");
  std::set<size_t> sizes;
  std::vector<Role> roles_of_results;
  for (size_t index = 0; index < op.args.size(); ++index) {
    const loader::Arg& arg = op.args[index];
    if (arg.is_written()) roles_of_results.push_back(arg.role);
    if (!arg.is_tensor() || arg.role != Role::rows) continue;
    const TensorType& type = call.type(index);
    sizes.insert(type.size());
    if (!arg.is_read()) continue;
    std::vector<std::byte> bytes = all_bytes_of(*test.inputs[index]);
    reverse_elements(bytes, type.dtype);
    test.inputs[index] = memory_source(type, std::move(bytes));
  }
  if (sizes.size() != 1 || *sizes.begin() < 2) return std::nullopt;
  std::vector<Result> results = run_guarded(plugin, op.name, test, device, setup);
  for (size_t index = 0; index < results.size(); ++index) {
    if (roles_of_results[index] == Role::rows)
      reverse_elements(results[index].bytes, results[index].type.dtype);
  }
  return results;
}

}  // namespace kerndock::conformance
