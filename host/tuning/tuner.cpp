#include "tuning/tuner.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "protocol/json_input.hpp"
#include "tuning/journal.hpp"

namespace kerndock::tuning {
namespace {

constexpr size_t finalist_count = 4;
constexpr size_t final_rounds = 3;
/// A smaller gain over the default is as likely to be noise.
constexpr double least_gain = 1.01;

std::string with_advice(std::string_view reason) {
  return fmt::format(
      "{}, so a wrong candidate could pass. Tune with data that gives each result other values; "
      "if a buffer is only an input, make its pointer const, and if it is meant to stay zero, "
      "check it with \"equals\": 0",
      reason);
}

protocol::TunedStep empty_result(const StepToTune& step) {
  return {.name = step.name, .space = step.space, .place = step.place, .build = step.key.code};
}

}  // namespace

/// The state of tuning one step.
class Tuner::StepTuning {
 public:
  StepTuning(Tuner& tuner, const StepToTune& step)
      : tuner_(tuner),
        step_(step),
        evaluator_(tuner.supervisor_, tuner.request_, step, tuner.options_.timeout_seconds),
        journal_(step.key,
                 protocol::journal_subject(tuner.request_, tuner.options_.timeout_seconds)),
        total_(std::min(step.space.size(), tuner.options_.budget.evaluations)),
        result_(empty_result(step)) {}

  protocol::TunedStep run() {
    if (journal_.size() > 0) {
      say(fmt::format("resuming an interrupted run, after {}",
                      plural(journal_.size(), "candidate")));
    }
    try {
      search();
    } catch (const Unverifiable& reason) {
      journal_.discard();
      protocol::TunedStep refused = empty_result(step_);
      refused.unverifiable = with_advice(reason.what());
      return refused;
    }
    if (const auto& amounts = evaluator_.amounts()) {
      result_.bytes = amounts->bytes;
      result_.flops = amounts->flops;
    }
    if (result_.best) {
      const Config config = step_.space.config(result_.best->index);
      result_.file = store::keep_tuning(step_.key, {config, result_.best->ms.value_or(0),
                                                    evaluator_.inputs(result_.best->index)});
    }
    journal_.discard();
    return std::move(result_);
  }

 private:
  void search() {
    result_.trials = explore(step_.space, tuner_.options_.budget, step_.by_default,
                             [this](const std::vector<size_t>& batch) { return evaluate(batch); });
    // If every finalist fails, the next fastest get a final of their own.
    std::optional<size_t> stored = step_.stored;
    while (!result_.best && (stored || !ranked(result_.trials).empty())) {
      hold_final(stored);
      stored.reset();
    }
  }

  void say(const std::string& text) const {
    tuner_.observer_.log(LogLevel::info, fmt::format("{}: {}", step_.name, text));
  }

  void show(const std::string& activity) const {
    tuner_.observer_.activity(fmt::format("{}/{} {}", done_, total_, activity));
    tuner_.observer_.progress(static_cast<double>(done_) / static_cast<double>(total_));
  }

  std::string spelled(size_t index) const { return describe_config(step_.space.config(index)); }

  std::vector<protocol::Trial> evaluate(const std::vector<size_t>& batch) {
    std::vector<size_t> untried;
    std::ranges::copy_if(batch, std::back_inserter(untried),
                         [&](size_t index) { return journal_.find(index) == nullptr; });
    result_.resumed += batch.size() - untried.size();
    done_ += batch.size() - untried.size();
    size_t compiled = 0;
    const std::vector<CompilerPool::Result> builds =
        tuner_.compilers_.compile(evaluator_.compilations(untried), [&] {
          ++compiled;
          show(fmt::format("compiled {} of {}", compiled, untried.size()));
        });
    for (size_t position = 0; position < untried.size(); ++position) {
      const size_t index = untried[position];
      const auto& [ms, error] = builds[position];
      show(spelled(index));
      protocol::Trial trial = error.empty() ? evaluator_.evaluate(index, false)
                                            : protocol::Trial{.index = index,
                                                              .outcome = protocol::Outcome::compile,
                                                              .message = error};
      trial.compile_ms = ms;
      record(trial);
    }
    std::vector<protocol::Trial> trials;
    trials.reserve(batch.size());
    for (const size_t index : batch) trials.push_back(*journal_.find(index));
    return trials;
  }

  void record(const protocol::Trial& trial) {
    journal_.add(trial);
    ++done_;
    if (trial.ms && (!fastest_ || *trial.ms < *fastest_)) {
      fastest_ = trial.ms;
      say(fmt::format("{} of {}: {} is the fastest so far", done_, total_, spelled(trial.index)));
    } else if (!trial.ms) {
      tuner_.observer_.log(LogLevel::debug,
                           fmt::format("{}: {}", spelled(trial.index), trial.message));
    }
  }

  /// Verifies and times the fastest few, the default and the stored configuration again, taking
  /// turns. The least of many noisy times is too good to be true, so each gets its median here.
  void hold_final(std::optional<size_t> stored) {
    std::map<size_t, std::vector<protocol::Trial>> rounds;
    for (const protocol::Trial* trial : ranked(result_.trials)) {
      if (rounds.size() < finalist_count || trial->index == step_.by_default) rounds[trial->index];
    }
    if (stored && (journal_.find(*stored) == nullptr || journal_.find(*stored)->ms))
      rounds[*stored];
    for (size_t round = 0; round < final_rounds; ++round) {
      for (auto& [index, trials] : rounds) {
        show("again: " + spelled(index));
        if (trials.empty() || trials.back().ms) trials.push_back(evaluator_.evaluate(index, true));
      }
    }
    for (auto& [index, trials] : rounds) {
      if (trials.back().ms) std::ranges::sort(trials, {}, &protocol::Trial::ms);
      judge(trials.back().ms ? trials[final_rounds / 2] : trials.back());
    }
    std::optional<protocol::Trial>& best = result_.best;
    const std::optional<protocol::Trial>& by_default = result_.by_default;
    if (best && by_default && by_default->ms < least_gain * best->ms.value_or(0)) best = by_default;
  }

  /// Replaces a finalist's first trial with its final one, and takes it as the best if it is.
  void judge(protocol::Trial finalist) {
    if (const auto first =
            std::ranges::find(result_.trials, finalist.index, &protocol::Trial::index);
        first != result_.trials.end()) {
      finalist.compile_ms = first->compile_ms;
      *first = finalist;
    }
    if (!finalist.ms) return;
    if (finalist.index == step_.by_default) result_.by_default = finalist;
    if (!result_.best || finalist.ms < result_.best->ms) result_.best = finalist;
  }

  Tuner& tuner_;
  const StepToTune& step_;
  CandidateEvaluator evaluator_;
  Journal journal_;
  size_t total_;
  size_t done_ = 0;
  std::optional<double> fastest_;
  protocol::TunedStep result_;
};

Tuner::Tuner(worker::Supervisor& supervisor, engine::RunRequest request, Options options,
             Observer observer)
    : supervisor_(supervisor),
      request_(std::move(request)),
      options_(std::move(options)),
      observer_(std::move(observer)) {
  protocol::TunableSteps found = supervisor.ask(protocol::ListTunableSteps{request_, options_.step},
                                                preparation_timeout(options_.timeout_seconds));
  device_ = found.device;
  for (protocol::TunableStep& step : found.steps) steps_.emplace_back(std::move(step));
  if (steps_.empty()) {
    throw input_error(
        "there is nothing to tune; that takes a step with a \"tune\" key, an op with tunables, or "
        "an op that heeds a block which the job leaves open");
  }
}

protocol::TunedStep Tuner::tune(const StepToTune& step) { return StepTuning(*this, step).run(); }

}  // namespace kerndock::tuning
