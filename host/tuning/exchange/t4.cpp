#include "tuning/exchange/t4.hpp"

#include <zlib.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "job/json_text.hpp"
#include "platform/input_file.hpp"
#include "tuning/exchange/t1_problem.hpp"

namespace kerndock::tuning {
namespace {

struct TimeUnit {
  std::string_view name;
  double ms;
};

// Kernel Tuner's records spell it with one l.
constexpr std::array<TimeUnit, 5> time_units{{{"milliseconds", 1},
                                              {"miliseconds", 1},
                                              {"seconds", 1e3},
                                              {"microseconds", 1e-3},
                                              {"nanoseconds", 1e-6}}};

std::string unpacked_text(const std::filesystem::path& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.string().c_str(), "rb"),
                                                        gzclose);
  if (!file) throw input_error("it cannot be opened");
  std::string text;
  std::vector<char> piece(size_t{1} << 20);
  while (true) {
    const int count = gzread(file.get(), piece.data(), piece.size());
    if (count <= 0) break;
    if (text.size() + count > max_t4_bytes) {
      throw input_error("a record may be {} long", format_bytes(max_t4_bytes));
    }
    text.append(piece.data(), count);
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status != Z_OK) throw input_error("its gzip data is damaged or cut short");
  return text;
}

double unit_in_ms(const job::Node& root) {
  const auto metadata = given(root, "metadata");
  const auto node = metadata ? given(*metadata, "timeunit") : std::nullopt;
  if (!node) return 1;
  const std::string name = to_lower(node->string());
  for (const TimeUnit& unit : time_units) {
    if (unit.name == name) return unit.ms;
  }
  throw node->expected("seconds, milliseconds, microseconds or nanoseconds");
}

double time_in_ms(const job::Node& node, double unit) {
  const double time = to_double(node.number());
  if (time < 0) throw node.expected("a time");
  return time * unit;
}

/// The measurement named "time", or else the mean of the samples.
double ranking_time(const job::Node& result, const std::vector<double>& samples, double unit) {
  for (const job::Node& measurement : given_items(result, "measurements")) {
    const auto name = given(measurement, "name");
    if (name && to_lower(name->string()) == "time") {
      return time_in_ms(measurement.get("value"), unit);
    }
  }
  if (samples.empty()) {
    throw result.error("it is correct, but has no runtimes and no measurement named \"time\"");
  }
  return std::accumulate(samples.begin(), samples.end(), 0.0) / static_cast<double>(samples.size());
}

protocol::Trial read_trial(const job::Node& result, double unit) {
  const auto outcome = protocol::find_outcome(result.get("invalidity").string());
  if (!outcome) {
    throw result.get("invalidity")
        .expected("correct, compile, runtime, correctness, timeout or constraints");
  }
  protocol::Trial trial{0, *outcome};
  if (const auto times = given(result, "times")) {
    for (const job::Node& sample : given_items(*times, "runtimes")) {
      trial.samples_ms.push_back(time_in_ms(sample, unit));
    }
    for (const char* key : {"compilation", "compilation_time"}) {
      if (const auto time = given(*times, key)) trial.compile_ms = to_double(time->number()) * unit;
    }
  }
  if (*outcome == protocol::Outcome::correct)
    trial.ms = ranking_time(result, trial.samples_ms, unit);
  if (const auto message = given(result, "message")) trial.message = message->string();
  return trial;
}

/// Each with the values that occur, in rising order.
std::vector<job::Parameter> recorded_parameters(const std::vector<job::Node>& results) {
  std::map<std::string, std::set<Choice>> values;
  for (const job::Node& result : results) {
    for (const auto& [name, value] : result.get("configuration").members()) {
      values[name].insert(choice_of(value));
    }
  }
  std::vector<job::Parameter> parameters;
  parameters.reserve(values.size());
  for (const auto& [name, set] : values) parameters.push_back({name, {set.begin(), set.end()}});
  return parameters;
}

std::vector<job::ValueIndex> recorded_configuration(const job::Node& node,
                                                    const std::vector<job::Parameter>& parameters) {
  std::vector<job::ValueIndex> configuration;
  for (const auto& [name, values] : parameters) {
    const auto found = std::ranges::lower_bound(values, choice_of(node.get(name)));
    configuration.push_back(static_cast<job::ValueIndex>(found - values.begin()));
  }
  return configuration;
}

Record read_record(const job::Node& root) {
  if (!root.find("results")) throw input_error("it has no \"results\", so it is no T4 record");
  std::vector<job::Node> results = root.get("results").items();
  std::erase_if(results, [](const job::Node& result) {
    return result.get("invalidity").string() == "constraints";
  });
  if (results.empty()) throw input_error("it records no valid configuration");
  const std::vector<job::Parameter> parameters = recorded_parameters(results);
  const double unit = unit_in_ms(root);
  std::map<std::vector<job::ValueIndex>, protocol::Trial> latest;  // in the space's order
  for (const job::Node& result : results) {
    latest[recorded_configuration(result.get("configuration"), parameters)] =
        read_trial(result, unit);
  }
  std::vector<std::vector<job::ValueIndex>> configurations;
  std::vector<protocol::Trial> trials;
  for (auto& [configuration, trial] : latest) {
    trial.index = trials.size();
    trials.push_back(std::move(trial));
    configurations.push_back(configuration);
  }
  return {job::Space(parameters, std::move(configurations)), std::move(trials)};
}

nlohmann::json t4_result(const job::Space& space, const protocol::Trial& trial) {
  nlohmann::json result{{"configuration", config_json(space.config(trial.index))},
                        {"invalidity", protocol::outcome_name(trial.outcome)},
                        {"correctness", trial.outcome == protocol::Outcome::correct ? 1 : 0},
                        {"objectives", nlohmann::json::array({"time"})},
                        {"measurements", nlohmann::json::array()}};
  // The schema has one of these names, and the published records the other.
  result["times"] = {{"compilation_time", trial.compile_ms},
                     {"compilation", trial.compile_ms},
                     {"runtimes", trial.samples_ms}};
  if (trial.ms) {
    result["measurements"].push_back(
        {{"name", "time"}, {"value", *trial.ms}, {"unit", "milliseconds"}});
  }
  if (!trial.message.empty()) result["message"] = trial.message;
  return result;
}

}  // namespace

Record read_t4(const std::filesystem::path& file) {
  const platform::InputFile readable(file);
  return at(file.string(), [&] {
    const nlohmann::json document = job::parse_json(unpacked_text(file));
    return read_record(job::Node(document, ""));
  });
}

std::string t4_document(const job::Space& space, std::span<const protocol::Trial> trials,
                        const std::string& device) {
  nlohmann::json document{{"schema_version", "1.0.0"}, {"results", nlohmann::json::array()}};
  document["metadata"] = {{"timeunit", "milliseconds"}, {"device", device}};
  for (const protocol::Trial& trial : trials)
    document["results"].push_back(t4_result(space, trial));
  // A compiler's message need not be UTF-8.
  return document.dump(1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

}  // namespace kerndock::tuning
