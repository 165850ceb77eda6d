#pragma once

#include "measure/evidence.hpp"
#include "results/checks.hpp"

namespace kerndock::measure {

/// Tells whether a job ended rightly with a candidate in one step. Each buffer that the step writes
/// is verified by the checks that depend on it or, if there are none, by the outputs that do, which
/// must match the default's. With neither for any buffer, all that the step affects must match.
class Verifier {
 public:
  /// `rest` are the outermost steps that a candidate runs, from the one that holds `step` on.
  Verifier(const plan::Plan& plan, std::span<const plan::PlannedStep> rest,
           const plan::PlannedStep& step, platform::ThreadPool& pool, const Observer& observer);

  bool needs_default() const { return !expected_.empty(); }
  void remember_default(const steps::Buffers& buffers);

  /// Empty if they are right.
  std::string fault_in(const steps::Buffers& buffers);

  /// An empty record of the step's buffers that are verified.
  WriteRecord new_record() const;

  /// Given the record and the final buffers of a right run, says why a wrong candidate could pass
  /// too. It is empty if none could.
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
  std::map<std::string, SourcePtr> expected_;
  /// For each of the step's buffers that is verified, the final buffers by which it is.
  std::map<std::string, std::set<std::string>> witnesses_;
};

}  // namespace kerndock::measure
