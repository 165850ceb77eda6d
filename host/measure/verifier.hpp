#pragma once

#include "measure/evidence.hpp"
#include "results/checks.hpp"

namespace kerndock::measure {

/// Tells whether a job ended correctly with a candidate configuration in one step.
///
/// Each buffer that the step writes is verified by its witnesses, which are final buffers that
/// depend on it. They are chosen in this order:
///
/// - If checks depend on the buffer, those checks must pass.
/// - Otherwise the outputs that depend on it must match those of the default configuration.
/// - If no buffer of the step has either, everything that the step affects must match the
///   default's.
///
/// For example, a step writes `partial`, and the next step sums that into `total`, which has a
/// check. A candidate passes if the check does, although its `partial` may differ from the
/// default's.
///
/// A match proves nothing if a kernel that does no work would match too, as when `total` is zero.
/// lack_of_evidence() detects such jobs.
class Verifier {
 public:
  /// `rest` are the outermost steps that run for a candidate, starting with the one that holds
  /// `step`.
  Verifier(const plan::Plan& plan, std::span<const plan::PlannedStep> rest,
           const plan::PlannedStep& step, platform::ThreadPool& pool, const Observer& observer);

  /// Whether the default configuration must run first, and its buffers go to remember_default().
  bool needs_default() const { return !expected_.empty(); }
  void remember_default(const steps::Buffers& buffers);

  /// Returns what is wrong with a candidate's final buffers, or an empty string if they are right.
  std::string fault_in(const steps::Buffers& buffers);

  /// Returns an empty WriteRecord for those of the step's buffers that are verified.
  WriteRecord new_record() const;

  /// Given the record and the final buffers of a correct run, says why a wrong candidate could pass
  /// too. Returns an empty string if it finds no such reason.
  std::string lack_of_evidence(const WriteRecord& record, const steps::Buffers& buffers) const;

 private:
  results::Tolerance tolerance_of(const std::string& buffer) const;
  bool is_meant_to_be_constant(const std::string& buffer) const;
  bool is_input(const std::string& buffer, WriteRecord::Effect effect) const;
  std::string doubt_about(const std::string& buffer, WriteRecord::Effect effect,
                          const steps::Buffers& buffers) const;

  const plan::Plan& plan_;
  platform::ThreadPool& pool_;
  results::Checker checker_;
  bool is_repeated_;
  std::vector<const plan::PlannedCheck*> checks_;
  /// The default configuration's contents of the buffers that are compared with it.
  std::map<std::string, SourcePtr> expected_;
  /// For each of the step's buffers that is verified, the final buffers that verify it.
  std::map<std::string, std::set<std::string>> witnesses_;
};

}  // namespace kerndock::measure
