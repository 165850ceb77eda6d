#include "worker/measuring.hpp"

#include <array>

#include "engine/measure/bench.hpp"
#include "engine/measure/survey.hpp"

namespace kerndock::worker {
namespace {

using engine::or_null;

constexpr engine::Precision for_candidates{0.02, 0, 0.05};
constexpr engine::Precision for_finalists{0.005, 0.01, 0.1};

std::filesystem::path candidates_folder(const engine::Host& host) {
  return host.options().scratch / "candidates";
}

Json billions(double amount) { return amount > 0 ? Json(amount / 1e9) : Json(); }

Json measured_device(const device::Info& device) {
  const bool is_gpu = device.kind == device::Kind::cuda;
  return {{"id", device.id()},
          {"name", device.name},
          {"kind", is_gpu ? "cuda" : "emu"},
          {"driver", is_gpu ? "CUDA " + encode(device).at("driver_version").get<std::string>()
                            : "Kerndock " KERNDOCK_VERSION},
          {"gb_per_s", billions(device.bytes_per_second)},
          {"gflop_per_s", billions(device.flops)}};
}

Json timing_json(const engine::Timing& timing, const engine::StepBench& step,
                 const device::Info& device) {
  const double seconds = std::max(timing.median, 1e-6) / 1e3;
  Json json{
      {"ms", timing.median},
      {"low", timing.low},
      {"high", timing.high},
      {"error", timing.error},
      {"stable", timing.is_stable},
      {"samples", timing.samples.size()},
      {"gb_per_s", step.amounts.bytes / seconds / 1e9},
      {"gflop_per_s", step.amounts.flops ? Json(*step.amounts.flops / seconds / 1e9) : Json()},
      {"share", nullptr},
      {"bound", nullptr}};
  if (device.bytes_per_second > 0 && step.peak_flops > 0) {
    const double memory = step.amounts.bytes / device.bytes_per_second / seconds;
    const double arithmetic = step.amounts.flops.value_or(0) / step.peak_flops / seconds;
    json["share"] = std::max(memory, arithmetic);
    json["bound"] = arithmetic > memory ? "arithmetic" : "memory";
  }
  return json;
}

Json space_json(const job::Space& space) {
  Json json{{"parameters", Json::array()}, {"configurations", Json::array()}};
  for (const auto& [name, values] : space.parameters()) {
    Json choices = Json::array();
    for (const Choice& value : values) choices.push_back(choice_json(value));
    json["parameters"].push_back({{"name", name}, {"values", choices}});
  }
  for (size_t index = 0; index < space.size(); ++index) {
    json["configurations"].push_back(std::vector(space[index].begin(), space[index].end()));
  }
  return json;
}

Json source_json(const loader::ModuleRequest& source, engine::Host& host) {
  const device::Info& device = host.chosen_devices()[0];
  return {{"command", "compile"},
          {"file", source.file},
          {"defines", source.compile.defines},
          {"include_dirs", source.compile.include_dirs},
          {"options", source.compile.options},
          {"tuned", source.compile.tuned},
          {"kernels", source.kernels},
          {"variables", source.variables},
          {"may_use_nvcc", source.may_use_nvcc},
          {"capability", device.capability},
          {"machine_code", device.kind == device::Kind::cuda},
          {"driver_version", device.driver_version},
          {"cache", candidates_folder(host)}};
}

}  // namespace

Json bench(engine::Host& host, const Json& request) {
  const engine::BenchRun result = engine::bench(host, decode_run(request));
  Json steps = Json::array();
  for (const engine::StepBench& step : result.steps) {
    steps.push_back({{"name", step.name},
                     {"place", step.place},
                     {"build", step.build},
                     {"config", config_json(step.config)},
                     {"tuned", step.is_tuned},
                     {"bytes", step.amounts.bytes},
                     {"flops", or_null(step.amounts.flops)},
                     {"cold", timing_json(step.cold, step, result.device)},
                     {"warm", timing_json(step.warm, step, result.device)}});
  }
  Json measured{{"set", request.at("set")}, {"steps", steps}, {"checks", encode(result.checks)}};
  if (!result.failure.empty()) measured["failure"] = result.failure;
  return {{"device", measured_device(result.device)}, {"run", measured}};
}

Json survey(engine::Host& host, const Json& request) {
  Json steps = Json::array();
  for (const engine::TunableStep& step :
       engine::survey(host, decode_run(request), request.at("step"), candidates_folder(host))) {
    steps.push_back({{"number", step.number},
                     {"name", step.name},
                     {"place", step.place},
                     {"key", store::key_json(step.key)},
                     {"space", space_json(step.space)},
                     {"default", config_json(step.defaults)},
                     {"stored", step.stored ? config_json(*step.stored) : Json()}});
  }
  return {{"device", measured_device(host.chosen_devices()[0])}, {"steps", steps}};
}

Json compile(engine::Host& host, const Json& request) {
  const loader::ModuleRequest source{request.at("file").get<std::filesystem::path>(),
                                     {request.at("defines"), request.at("include_dirs"),
                                      request.at("options"), request.at("tuned")},
                                     request.at("kernels"),
                                     request.at("variables"),
                                     request.at("may_use_nvcc")};
  host.observer().activity("compiling " + source.file.string());
  loader::compile_module(
      source, {request.at("capability"), request.at("machine_code"), request.at("driver_version")},
      {host.options().scratch, request.at("cache").get<std::filesystem::path>()}, {});
  return Json::object();
}

void Candidates::prepare(engine::Host& host, const Json& request) {
  if (bed_ && number_ == request.at("number")) return;
  bed_.reset();
  number_ = request.at("number");
  bed_ = std::make_unique<engine::TestBed>(host, decode_run(request), number_,
                                           candidates_folder(host));
}

Json Candidates::attempt(engine::Host& host, const Json& request) {
  engine::Attempt result;
  // A wrong result is only believed from fresh buffers.
  for (int tries = 0; tries < 2 && (tries == 0 || !bed_) && !host.is_spent(); ++tries) {
    prepare(host, request);
    result = bed_->attempt(config_from(request.at("attempt")),
                           request.at("is_finalist") ? for_finalists : for_candidates);
    if (result.may_be_spoiled) bed_.reset();
  }
  if (result.outcome == engine::Attempt::Outcome::unverifiable)
    return {{"unverifiable", result.message}};
  constexpr std::array outcomes{"correct", "compile", "runtime", "correctness"};
  return {{"outcome", outcomes.at(static_cast<size_t>(result.outcome))},
          {"message", result.message},
          {"build", result.build},
          {"inputs", result.inputs},
          {"ms", result.timing.median},
          {"samples", result.timing.samples},
          {"bytes", result.amounts.bytes},
          {"flops", or_null(result.amounts.flops)}};
}

Json Candidates::answer(engine::Host& host, const Json& request) {
  if (request.contains("attempt")) return attempt(host, request);
  prepare(host, request);
  if (!bed_->lack_of_evidence().empty()) return {{"unverifiable", bed_->lack_of_evidence()}};
  Json sources = Json::array();
  for (const Json& config : request.value("configs", Json::array())) {
    try {
      const auto source = bed_->source_for(config_from(config));
      sources.push_back(source ? source_json(*source, host) : Json());
    } catch (const Error&) {  // its attempt will say so
      sources.emplace_back();
    }
  }
  return {{"sources", sources}};
}

}  // namespace kerndock::worker
