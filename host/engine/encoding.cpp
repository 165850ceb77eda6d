#include "engine/encoding.hpp"

#include "engine/host.hpp"

#include <array>

namespace kerndock::engine {
namespace {

Json encode_part(const StepReport& step) {
  Json json{{"name", step.name},
            {"place", step.place},
            {"ms", or_null(step.ms)},
            {"runs", step.runs},
            {"writes", step.writes}};
  if (!step.ran.empty()) json["ran"] = step.ran;
  if (!step.compiler.empty()) json.update({{"compiler", step.compiler}, {"cached", step.cached}});
  if (!step.config.empty()) {
    json.update({{"config", config_json(step.config)}, {"tuned", step.is_tuned}});
  }
  return json;
}

Json encode_part(const CheckReport& check) {
  Json json{{"buffer", check.buffer},
            {"passed", check.failure.empty() && check.unverified.empty()},
            {"mismatches", check.mismatches},
            {"elements", check.elements}};
  if (!check.failure.empty()) json["message"] = check.failure;
  if (!check.unverified.empty()) json.update({{"unverified", true}, {"message", check.unverified}});
  if (check.worst_index) {
    json["worst"] = {{"index", *check.worst_index}, {"got", check.got}, {"want", check.want}};
  }
  return json;
}

Json encode_part(const device::Finding& finding) {
  return {{"kind", to_string(finding.kind)},
          {"file", finding.file},
          {"line", finding.line},
          {"message", finding.message}};
}

Json encode_part(const OutputReport& output) {
  return {{"buffer", output.buffer}, {"file", output.path.string()}};
}

Json encode_part(const Trace::Span& span) {
  return {{"track", span.track},
          {"name", span.name},
          {"start", span.start},
          {"duration", span.duration}};
}

Json encode_part(const loader::Arg& arg) {
  constexpr std::array kinds{"in", "out", "in-out", "param"};
  Json json{{"name", arg.name},
            {"kind", kinds.at(static_cast<size_t>(arg.kind) - KERNDOCK_IN)},
            {"doc", arg.doc}};
  for (const DType dtype : arg.dtypes) json["dtypes"].push_back(name_of(dtype));
  const auto number = [&](kerndock_number value) {
    return choice_json(loader::from_abi(value, arg.dtypes[0]));
  };
  if (arg.bounded) json["bounded"] = true;
  if (!arg.ranks.empty()) json["ranks"] = arg.ranks;
  if (arg.default_value) json["default"] = number(*arg.default_value);
  if (arg.range) json["range"] = {number(arg.range->first), number(arg.range->second)};
  return json;
}

Json encode_part(const loader::Tunable& tunable) {
  return {{"name", tunable.name}, {"doc", tunable.doc}, {"values", tunable.values}};
}

Json encode_part(const loader::Op& op);

template <class Items>
Json encode_all(const Items& items) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(encode_part(item));
  return list;
}

Json encode_part(const loader::Op& op) {
  return {{"name", op.name},
          {"doc", op.doc},
          {"args", encode_all(op.args)},
          {"tunables", encode_all(op.tunables)},
          {"elementwise", op.elementwise},
          {"in_place", op.in_place},
          {"capturable", op.capturable},
          {"splits", op.splits},
          {"gpu_only", op.gpu_only},
          {"reference", op.reference != nullptr},
          {"missing_features", op.missing_features}};
}

}  // namespace

std::string to_line(const Json& message) {
  return message.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Json encode(const Report& report) {
  const int status = report.exit_status();
  Json json{{"version", 1},
            {"status", status_name(status)},
            {"exit_status", status},
            {"devices", Json::array()},
            {"device_names", Json::array()},
            {"buffers", Json::object()},
            {"steps", encode_all(report.steps)},
            {"checks", encode_all(report.checks)},
            {"findings", encode_all(report.findings)},
            {"outputs", encode_all(report.outputs)},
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
  if (report.trace) json["trace"] = encode_all(report.trace->spans());
  if (!report.failure.empty()) json["error"] = {{"message", report.failure}};
  if (report.error) json["error"] = {{"message", report.error->what()}};
  return json;
}

void add_request(Json& report, const RunRequest& request) {
  report.update(
      {{"job", request.file}, {"set", request.settings.values}, {"dry_run", request.dry_run}});
}

Json encode(const std::vector<CheckReport>& checks) { return encode_all(checks); }

Json encode(const device::Info& device) {
  Json json{{"id", device.id()},
            {"name", device.name},
            {"compute_capability", fmt::format("{:.1f}", device.capability / 10.0)},
            {"multiprocessors", device.multiprocessors},
            {"memory_bytes", device.memory}};
  if (device.kind == device::Kind::cuda) {
    json["peak_bytes_per_second"] = device.bytes_per_second;
    json["peak_flops"] = device.flops;
    json["driver_version"] =
        fmt::format("{}.{}", device.driver_version / 1000, device.driver_version % 1000 / 10);
  }
  if (!device.unusable.empty()) json["unusable"] = device.unusable;
  return json;
}

Json encode(const loader::Plugin& plugin) {
  return {{"name", plugin.name()},
          {"file", plugin.file()},
          {"version", plugin.table().version},
          {"doc", plugin.table().doc},
          {"ops", encode_all(plugin.table().ops)}};
}

}  // namespace kerndock::engine
