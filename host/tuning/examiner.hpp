#pragma once

#include "job/space.hpp"
#include "store/tunings.hpp"
#include "tuning/compilers.hpp"
#include "tuning/exchange/trial.hpp"

namespace kerndock::tuning {

/// How long compiling the default and running the earlier steps may take, given a candidate's
/// limit.
std::optional<double> preparing_seconds(std::optional<double> timeout_seconds);

/// One of the steps that a worker's survey gives.
struct SurveyedStep {
  explicit SurveyedStep(const worker::Json& json);

  worker::Json config(size_t index) const;

  size_t number;
  std::string name;
  std::string place;
  store::TuningKey key;
  job::Space space;
  std::optional<size_t> by_default;
  std::optional<size_t> stored;
};

/// The step's results could not tell a wrong candidate from a right one, for the reason in what().
struct Unverifiable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Has a worker try a step's candidates, and a new worker take over whenever one is ruined.
/// sources() and attempt() throw Unverifiable as soon as the worker finds that out.
class Examiner {
 public:
  /// `timeout_seconds` is for each candidate. Without it, they get several times what the first
  /// right one took.
  Examiner(worker::Supervisor& supervisor, const engine::RunRequest& request,
           const SurveyedStep& step, std::optional<double> timeout_seconds);

  /// For Compilers.
  worker::Json sources(const std::vector<size_t>& indexes);

  Trial attempt(size_t index, bool is_finalist);

  /// "bytes" and "flops" of the last right one.
  const worker::Json& amounts() const { return amounts_; }

  /// What a right candidate was compiled from; see store::Tuning::inputs.
  const std::string& inputs(size_t index) const { return inputs_.at(index); }

 private:
  worker::Json prepare(worker::Json configs);

  worker::Supervisor& supervisor_;
  const SurveyedStep& step_;
  worker::Json request_;
  std::optional<double> timeout_seconds_;
  std::optional<double> preparing_seconds_;
  worker::Json amounts_ = worker::Json::object();
  std::map<size_t, std::string> inputs_;
};

}  // namespace kerndock::tuning
