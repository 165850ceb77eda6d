#include "tuning/examiner.hpp"

#include <algorithm>
#include <cmath>

namespace kerndock::tuning {
namespace {

constexpr double first_timeout_seconds = 120;
constexpr double least_timeout_seconds = 10;
constexpr double times_the_first = 30;

job::Space surveyed_space(const worker::Json& json) {
  std::vector<job::Parameter> parameters;
  for (const worker::Json& parameter : json.at("parameters")) {
    job::Parameter& added = parameters.emplace_back(job::Parameter{parameter.at("name")});
    for (const worker::Json& value : parameter.at("values"))
      added.values.push_back(choice_from(value));
  }
  return {std::move(parameters),
          json.at("configurations").get<std::vector<std::vector<job::ValueIndex>>>()};
}

std::optional<size_t> index_in(const job::Space& space, const worker::Json& json) {
  if (json.is_null()) return std::nullopt;
  const Config config = config_from(json);
  std::vector<job::ValueIndex> configuration;
  for (const auto& [name, values] : space.parameters()) {
    const auto found =
        config.contains(name) ? std::ranges::find(values, config.at(name)) : values.end();
    if (found == values.end()) return std::nullopt;
    configuration.push_back(static_cast<job::ValueIndex>(found - values.begin()));
  }
  return space.index_of(configuration);
}

void throw_if_unverifiable(const worker::Json& reply) {
  if (reply.contains("unverifiable")) throw Unverifiable(reply["unverifiable"].get<std::string>());
}

}  // namespace

std::optional<double> preparing_seconds(std::optional<double> timeout_seconds) {
  return timeout_seconds ? std::optional(times_the_first * *timeout_seconds) : std::nullopt;
}

SurveyedStep::SurveyedStep(const worker::Json& json)
    : number(json.at("number")),
      name(json.at("name")),
      place(json.at("place")),
      key(store::key_from(json.at("key"))),
      space(surveyed_space(json.at("space"))),
      by_default(index_in(space, json.at("default"))),
      stored(index_in(space, json.at("stored"))) {}

worker::Json SurveyedStep::config(size_t index) const { return config_json(space.config(index)); }

Examiner::Examiner(worker::Supervisor& supervisor, const engine::RunRequest& request,
                   const SurveyedStep& step, std::optional<double> timeout_seconds)
    : supervisor_(supervisor),
      step_(step),
      request_(worker::encode(request)),
      timeout_seconds_(timeout_seconds),
      preparing_seconds_(preparing_seconds(timeout_seconds)) {
  request_.update({{"command", "candidates"}, {"number", step.number}});
}

worker::Json Examiner::prepare(worker::Json configs) {
  worker::Json request = request_;
  request["configs"] = std::move(configs);
  worker::Json reply = worker::or_throw(supervisor_.ask(request, preparing_seconds_));
  throw_if_unverifiable(reply);
  return reply;
}

worker::Json Examiner::sources(const std::vector<size_t>& indexes) {
  worker::Json configs = worker::Json::array();
  for (const size_t index : indexes) configs.push_back(step_.config(index));
  return prepare(std::move(configs)).at("sources");
}

Trial Examiner::attempt(size_t index, bool is_finalist) {
  prepare(worker::Json::array());
  worker::Json request = request_;
  request.update({{"attempt", step_.config(index)}, {"is_finalist", is_finalist}});
  const double start = engine::Trace::now();
  const worker::Json reply =
      supervisor_.ask(request, timeout_seconds_.value_or(first_timeout_seconds));
  if (reply.contains("error")) {
    return {.index = index,
            .outcome = reply.contains("timed_out") ? Outcome::timeout : Outcome::runtime,
            .message = reply["error"]["message"]};
  }
  throw_if_unverifiable(reply);
  Trial trial{
      .index = index,
      .outcome = find_outcome(reply["outcome"].get<std::string>()).value_or(Outcome::runtime),
      .message = reply["message"]};
  if (trial.outcome != Outcome::compile && reply["build"] != step_.key.code) {
    throw input_error("{}: its code changed while it was being tuned; tune it again", step_.place);
  }
  if (trial.outcome != Outcome::correct) return trial;
  inputs_[index] = reply["inputs"].get<std::string>();
  trial.ms = reply["ms"].get<double>();
  trial.samples_ms = reply["samples"].get<std::vector<double>>();
  amounts_ = {{"bytes", reply["bytes"]}, {"flops", reply["flops"]}};
  if (!timeout_seconds_) {
    timeout_seconds_ = std::ceil(
        std::max(least_timeout_seconds, times_the_first * (engine::Trace::now() - start) / 1e6));
  }
  return trial;
}

}  // namespace kerndock::tuning
