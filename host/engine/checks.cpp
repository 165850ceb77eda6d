#include "engine/checks.hpp"

#include "engine/compare.hpp"
#include "engine/executor.hpp"

namespace kerndock::engine {
namespace {

/// The job again, with each op's reference in place of its kernels.
class ReferenceRun {
 public:
  ReferenceRun(const Plan& plan, platform::ThreadPool& pool, const Observer& observer)
      : memory_(device::open(device::emu_info(), pool)),
        report_{.steps = std::vector<StepReport>(plan.step_count)},
        context_{plan, pool, observer, Mode::references, report_, alone_},
        executor_(context_, make_whole_runner(*memory_, context_)) {
    at("the reference", [&] { executor_.run(); });
  }

  SourcePtr result(const std::string& buffer) { return executor_.buffers().source(buffer); }

 private:
  std::unique_ptr<device::Device> memory_;
  Report report_;
  Cluster alone_;
  RunContext context_;
  Executor executor_;
};

}  // namespace

std::vector<CheckReport> run_checks(const Plan& plan, const Buffers& buffers,
                                    platform::ThreadPool& pool, const Observer& observer) {
  const Scope scope(*plan.variables, buffers);
  std::optional<ReferenceRun> reference;
  std::vector<CheckReport> reports;
  for (const PlannedCheck& check : plan.checks) {
    const job::Check& spec = *check.spec;
    const TensorType& type = buffers.get(spec.buffer.text, spec.buffer.place).type;
    at(spec.place, [&] {
      SourcePtr want = check.expected;
      if (const auto* equals = std::get_if<job::Value>(&spec.expected)) {
        want = expr::tabulate(equals->expression, scope, type);
      } else if (!want) {
        if (!reference) reference.emplace(plan, pool, observer);
        want = reference->result(spec.buffer.text);
      }
      observer.activity(spec.place);
      const SourcePtr got = buffers.source(spec.buffer.text);
      if (want->type().dtype != type.dtype) want = recast(want, {type.dtype, want->type().shape});
      reports.push_back(compare(*got, *want, {check.rtol, check.atol, spec.equal_nan}, pool));
    });
    reports.back().buffer = spec.buffer.text;
  }
  return reports;
}

}  // namespace kerndock::engine
