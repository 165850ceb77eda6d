#pragma once

#include "measure/test_bed.hpp"
#include "protocol/messages.hpp"

// The worker's answers to the requests of `bench` and `tune`.
namespace kerndock::worker {

protocol::MeasuredRun bench_job(engine::Host& host, const protocol::BenchJob& request);

protocol::TunableSteps list_tunable_steps(engine::Host& host,
                                          const protocol::ListTunableSteps& request);

void compile_candidate(engine::Host& host, const protocol::CompileCandidate& request);

/// Verifies and times candidates for one step. It keeps the step's test bed from one request to the
/// next, so that the steps before it run only once.
class CandidateRunner {
 public:
  explicit CandidateRunner(engine::Host& host) : host_(host) {}

  protocol::PreparedCandidates prepare(const protocol::PrepareCandidates& request);
  protocol::Evaluation evaluate(const protocol::EvaluateCandidate& request);

  /// Frees the test bed and its buffers.
  void release() { bed_.reset(); }

 private:
  measure::TestBed& bed_for(const engine::RunRequest& run, size_t step);

  engine::Host& host_;
  std::unique_ptr<measure::TestBed> bed_;
  size_t step_ = 0;
};

}  // namespace kerndock::worker
