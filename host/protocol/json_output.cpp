#include "protocol/json_output.hpp"

#include "protocol/json_parts.hpp"

namespace kerndock::protocol {
namespace {

Json step_json(const results::StepReport& step) {
  Json json{{"name", step.name},
            {"place", step.place},
            {"ms", or_null(step.ms)},
            {"runs", step.runs},
            {"writes", step.writes}};
  if (!step.ran.empty()) json["ran"] = step.ran;
  if (step.is_fused) json["fused"] = true;
  if (!step.compiler.empty()) json.update({{"compiler", step.compiler}, {"cached", step.cached}});
  if (!step.config.empty()) {
    json.update({{"config", config_json(step.config)}, {"tuned", step.is_tuned}});
  }
  return json;
}

Json finding_json(const Finding& finding) {
  return {{"kind", to_string(finding.kind)},
          {"file", finding.file},
          {"line", finding.line},
          {"message", finding.message}};
}

Json output_json(const results::OutputReport& output) {
  return {{"buffer", output.buffer}, {"file", output.path}};
}

Json report_json(const results::Report& report) {
  Json json{{"devices", Json::array()},
            {"device_names", Json::array()},
            {"buffers", Json::object()},
            {"steps", array_json(report.steps, step_json)},
            {"checks", array_json(report.checks, check_json)},
            {"findings", array_json(report.findings, finding_json)},
            {"outputs", array_json(report.outputs, output_json)},
            {"warnings", report.warnings},
            {"ms", or_null(report.ms)},
            {"phase_ms", Json::object()},
            {"streamed", report.streamed},
            {"error", nullptr}};
  for (const device::Info& device : report.devices) {
    json["devices"].push_back(device.id());
    json["device_names"].push_back(device.name);
  }
  for (const auto& [name, type] : report.buffers) {
    json["buffers"][name] = {{"dtype", name_of(type.dtype)}, {"shape", type.shape}};
  }
  for (const auto& [phase, ms] : report.phases) json["phase_ms"][phase] = ms;
  if (!report.failure.empty()) json["error"] = error_object(report.failure);
  if (report.error) json["error"] = error_object(report.error->what());
  if (report.profile) add_profile(*report.profile, json);
  if (report.explanation) json["explanation"] = explanation_json(*report.explanation);
  if (report.first_nan) json["first_nan"] = first_nan_json(*report.first_nan);
  return json;
}

Json device_json(const device::Info& device) {
  Json json{{"id", device.id()},
            {"name", device.name},
            {"compute_capability", capability_text(device)},
            {"multiprocessors", device.multiprocessors},
            {"memory_bytes", device.memory}};
  if (device.kind == device::Kind::cuda) {
    json["peak_bytes_per_second"] = device.bytes_per_second;
    json["peak_flops"] = device.flops;
    json["driver_version"] = driver_version_text(device);
  }
  if (!device.unusable.empty()) json["unusable"] = device.unusable;
  return json;
}

Json arg_json(const ArgDescription& arg) {
  Json json{{"name", arg.name}, {"kind", arg.kind}, {"doc", arg.doc}};
  for (const DType dtype : arg.dtypes) json["dtypes"].push_back(name_of(dtype));
  if (arg.bounded) json["bounded"] = true;
  if (!arg.ranks.empty()) json["ranks"] = arg.ranks;
  if (arg.default_value) json["default"] = choice_json(*arg.default_value);
  if (arg.range) json["range"] = {choice_json(arg.range->first), choice_json(arg.range->second)};
  if (arg.is_optional) json["optional"] = true;
  if (arg.is_list) json["list"] = true;
  if (arg.is_strided) json["strided"] = true;
  if (arg.is_text) json["text"] = true;
  if (!arg.choices.empty()) json["choices"] = arg.choices;
  if (arg.default_text) json["default_text"] = *arg.default_text;
  if (arg.default_items) {
    json["default_items"] = array_json(*arg.default_items, choice_json);
  }
  return json;
}

Json tunable_json(const loader::Tunable& tunable) {
  return {{"name", tunable.name}, {"doc", tunable.doc}, {"values", tunable.values}};
}

Json op_json(const OpDescription& op) {
  return {{"name", op.name},
          {"doc", op.doc},
          {"args", array_json(op.args, arg_json)},
          {"tunables", array_json(op.tunables, tunable_json)},
          {"elementwise", op.elementwise},
          {"fuses", op.fuses},
          {"in_place", op.in_place},
          {"capturable", op.capturable},
          {"splits", op.splits},
          {"gpu_only", op.gpu_only},
          {"reference", op.has_reference},
          {"missing_features", op.missing_features},
          {"examples", op.examples},
          {"gradient", op.gradient.empty() ? Json() : Json(op.gradient)}};
}

Json plugin_json(const PluginDescription& plugin) {
  Json json{{"name", plugin.name}, {"file", plugin.file}};
  if (plugin.failure) {
    json["exit_status"] = static_cast<int>(plugin.failure->kind);
    json["error"] = error_object(plugin.failure->message);
    if (plugin.failure->timed_out) json["timed_out"] = true;
  } else {
    json.update({{"version", plugin.version},
                 {"doc", plugin.doc},
                 {"ops", array_json(plugin.ops, op_json)}});
  }
  return json;
}

Json setup_check_json(const SetupCheck& check) {
  return {{"name", check.name}, {"status", check.status_name()}, {"message", check.message}};
}

Json plugin_test_json(const PluginTest& test) {
  return {{"name", test.name},
          {"passed", test.status == PluginTest::Status::passed},
          {"tested", test.status != PluginTest::Status::not_tested},
          {"message", test.message}};
}

/// Makes the trace event that gives a process or a thread its name.
Json naming_event(const char* what, size_t process, size_t thread, const std::string& name) {
  return {
      {"ph", "M"}, {"name", what}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}};
}

}  // namespace

Json error_object(const std::string& message) { return {{"message", message}}; }

Json with_status(int exit_status, Json json) {
  json["version"] = 1;
  json["status"] = results::status_name(exit_status);
  return json;
}

Json check_json(const results::CheckReport& check) {
  Json json{{"buffer", check.buffer},
            {"passed", has_passed(check)},
            {"mismatches", check.mismatches},
            {"elements", check.elements}};
  if (!check.failure.empty()) json["message"] = check.failure;
  if (!check.unverified.empty()) json.update({{"unverified", true}, {"message", check.unverified}});
  if (check.worst_index) {
    json["worst"] = {{"index", *check.worst_index}, {"got", check.got}, {"want", check.want}};
  }
  if (!check.hint.empty()) json["hint"] = check.hint;
  return json;
}

std::string to_json(const JobReport& report) {
  Json json = with_status(report.exit_status, report_json(report.outcome));
  json["exit_status"] = report.exit_status;
  if (report.job) {
    json["job"] = report.job->file;
    json["set"] = report.job->set;
    json["dry_run"] = report.job->dry_run;
  }
  if (report.ranks) json["ranks"] = *report.ranks;
  if (report.previous_ms) json["previous_ms"] = *report.previous_ms;
  if (report.id) json["id"] = Json::parse(*report.id);
  return to_line(json);
}

std::string to_json(const device::Info& device) { return to_line(device_json(device)); }

std::string to_json(const std::vector<device::Info>& devices) {
  return to_line(array_json(devices, device_json));
}

std::string to_json(const DeviceList& list) {
  Json json{
      {"version", 1}, {"auto", list.automatic}, {"devices", array_json(list.devices, device_json)}};
  if (!list.no_gpu.empty()) json["no_gpu"] = list.no_gpu;
  return to_line(json);
}

std::string to_json(const PluginDescription& plugin) { return to_line(plugin_json(plugin)); }

std::string to_json(const OpDescription& op) { return to_line(op_json(op)); }

std::string to_json(const PluginList& list) {
  return to_line({{"version", 1},
                  {"search_path", list.search_path},
                  {"plugins", array_json(list.plugins, plugin_json)}});
}

std::string plugin_files_json(const std::map<std::string, std::filesystem::path>& files) {
  Json list = Json::array();
  for (const auto& [name, file] : files) list.push_back({{"name", name}, {"file", file}});
  return to_line(list);
}

std::string to_json(const DoctorResult& result) {
  return to_line(with_status(result.problems() == 0 ? 0 : 1,
                             {{"checks", array_json(result.checks, setup_check_json)}}));
}

std::string to_json(const ValidationResult& result) {
  return to_line(
      with_status(result.exit_status(), {{"plugin", result.plugin},
                                         {"devices", Json::array({result.device})},
                                         {"tests", array_json(result.tests, plugin_test_json)}}));
}

std::string to_json(const ExecReport& report) {
  Json json{{"command", report.command},
            {"exit_status", report.exit_status},
            {"program_status", or_null(report.program_status)},
            {"timed_out", report.timed_out},
            {"findings", array_json(report.findings, finding_json)},
            {"unsupported", report.unsupported},
            {"errors", report.errors}};
  if (report.profile) add_profile(*report.profile, json);
  return to_line(json);
}

std::string to_json(const NewProject& project) {
  return to_line(with_status(0, {{"folder", project.folder}, {"files", project.files}}));
}

std::string to_json(const Config& config) { return to_line(config_json(config)); }

std::string number_json(const Number& number) { return to_line(choice_json(number)); }

std::string trace_json(const std::vector<Timeline>& timelines) {
  Json events = Json::array();
  size_t process = 0;
  for (const auto& [job, spans] : timelines) {
    ++process;
    events.push_back(naming_event("process_name", process, 0, job));
    std::map<std::string, size_t> threads;
    for (const Trace::Span& span : spans) {
      const auto [entry, is_new] = threads.emplace(span.track, threads.size() + 1);
      const size_t thread = entry->second;
      if (is_new) events.push_back(naming_event("thread_name", process, thread, span.track));
      events.push_back({{"ph", "X"},
                        {"name", span.name},
                        {"pid", process},
                        {"tid", thread},
                        {"ts", span.start},
                        {"dur", span.duration}});
    }
  }
  return to_line({{"traceEvents", std::move(events)}, {"displayTimeUnit", "ms"}});
}

}  // namespace kerndock::protocol
