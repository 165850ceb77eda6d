#include "results/checks.hpp"

#include "results/compare.hpp"

namespace kerndock::results {

/// Returns what a check expects before it is rounded to the buffer's dtype, or null if the expected
/// values never had another dtype.
SourcePtr Checker::unrounded(const plan::PlannedCheck& check, const steps::Buffers& buffers,
                             const TensorType& wide) {
  const steps::Scope scope(*plan_.variables, buffers);
  if (const auto* equals = std::get_if<job::Value>(&check.spec->expected)) {
    return expr::tabulate(equals->expression, scope, wide);
  }
  const auto* file = std::get_if<job::File>(&check.spec->expected);
  if (file == nullptr) return check.unrounded_values;
  try {
    return recast(steps::open_file(*file, std::nullopt, scope, {}), wide);
  } catch (const Error&) {
    return nullptr;  // the file has no dtype of its own, as with raw bytes
  }
}

CheckReport Checker::run(const plan::PlannedCheck& check, const steps::Buffers& buffers) {
  const job::Check& spec = *check.spec;
  const TensorType& type = buffers.get(spec.buffer.text, spec.buffer.place).type;
  CheckReport report = at(spec.place, [&] {
    SourcePtr want = check.expected;
    if (const auto* equals = std::get_if<job::Value>(&spec.expected)) {
      want = expr::tabulate(equals->expression, steps::Scope(*plan_.variables, buffers), type);
    } else if (!want) {
      want = reference_(spec.buffer.text);
    }
    observer_.activity(spec.place);
    const SourcePtr got = buffers.source(spec.buffer.text);
    if (want->type().dtype != type.dtype) want = recast(want, {type.dtype, want->type().shape});
    const Tolerance tolerance{check.rtol, check.atol, spec.equal_nan};
    CheckReport rounded = compare(*got, *want, tolerance, pool_);

    // An expected infinity may be a finite number that is too large for the buffer's dtype. A
    // result that has overflowed must not match it.
    const std::optional<DType> wide = plan::wider_float(type.dtype);
    if (!rounded.expects_infinity || !wide) return rounded;
    const TensorType wide_type{*wide, type.shape};
    SourcePtr exact = unrounded(check, buffers, wide_type);
    if (!exact) return rounded;
    return compare(*recast(got, wide_type), *without_overflow(want, std::move(exact)), tolerance,
                   pool_);
  });
  report.buffer = spec.buffer.text;
  return report;
}

std::vector<CheckReport> Checker::run_all(const steps::Buffers& buffers) {
  std::vector<CheckReport> reports;
  reports.reserve(plan_.checks.size());
  for (const plan::PlannedCheck& check : plan_.checks) reports.push_back(run(check, buffers));
  return reports;
}

}  // namespace kerndock::results
