#include "core/text.hpp"
#include "inspection/advice.hpp"
#include "job/json_text.hpp"
#include "job/node.hpp"
#include "protocol/json_input.hpp"
#include "protocol/json_output.hpp"
#include "protocol/json_parts.hpp"

namespace kerndock::protocol {
namespace {

constexpr int profile_version = 1;

Json with_counts(const inspection::Counts& counts, Json json) {
  for (size_t index = 0; index < counts.values.size(); ++index) {
    const std::string name(inspection::metric_names[index]);
    json[name] = counts.values[index].actual;
    json["ideal_" + name] = counts.values[index].ideal;
  }
  return json;
}

Json resources_json(const inspection::Resources& resources) {
  return {{"target", resources.target},
          {"registers", resources.registers},
          {"spill_store_bytes", resources.spill_store_bytes},
          {"spill_load_bytes", resources.spill_load_bytes},
          {"stack_bytes", resources.stack_bytes},
          {"occupancy", resources.occupancy},
          {"occupancy_limit", resources.limit.empty() ? Json() : Json(resources.limit)}};
}

Json kernel_json(const inspection::KernelProfile& kernel) {
  Json json = with_counts(kernel.totals(), {{"name", kernel.name()},
                                            {"symbol", kernel.symbol},
                                            {"launches", kernel.launches},
                                            {"lines", Json::array()},
                                            {"advice", Json::array()}});
  for (const inspection::LineProfile& line : kernel.lines) {
    json["lines"].push_back(with_counts(line.counts, {{"file", line.file}, {"line", line.line}}));
  }
  for (const inspection::Advice& advice : inspection::advise(kernel)) {
    json["advice"].push_back({{"file", advice.line->file},
                              {"line", advice.line->line},
                              {"count", name_of(advice.metric)},
                              {"cause", advice.cause},
                              {"remedy", advice.remedy}});
  }
  if (kernel.resources) json["resources"] = resources_json(*kernel.resources);
  const std::string remedy = inspection::missing_lines_remedy(kernel);
  if (!remedy.empty()) json["message"] = remedy;
  return json;
}

Json at_source(const inspection::SourceLine& source, Json json) {
  json.update({{"file", source.file}, {"line", source.line}});
  return json;
}

Json write_json(const inspection::TracedWrite& write) {
  Json json =
      at_source(write.source, {{"step", write.step},
                               {"kernel", short_function_name(write.kernel)},
                               {"thread", write.thread},
                               {"place", write.place},
                               {"value", write.value},
                               {"atomic", write.is_atomic},
                               {"loads", Json::array()},
                               {"load_count", write.load_count},
                               {"cut_short", write.is_cut_short || write.has_async_source}});
  for (const inspection::TracedLoad& load : write.loads) {
    const bool is_named = !load.buffer.empty();
    json["loads"].push_back(
        at_source(load.source, {{"buffer", is_named ? Json(load.buffer) : Json()},
                                {"index", is_named ? Json(load.index) : Json()},
                                {"shared", load.is_shared},
                                {"place", load.place},
                                {"value", load.value},
                                {"thread", load.thread}}));
  }
  const std::string remedy = inspection::missing_lines_remedy(write.kernel);
  if (write.source.file.empty() && !remedy.empty()) json["message"] = remedy;
  return json;
}

uint64_t read_count(const job::Node& node) {
  const int64_t count = at(node.place(), [&] { return to_integer(node.number()); });
  if (count < 0) throw node.error("a count cannot be negative");
  return count;
}

Json compared_kernel_json(const inspection::ComparedKernel& kernel) {
  Json json{
      {"name", kernel.name}, {"verdict", name_of(kernel.verdict())}, {"counts", Json::array()}};
  if (!kernel.note.empty()) json["note"] = kernel.note;
  for (const inspection::ComparedCount& count : kernel.counts) {
    json["counts"].push_back({{"name", name_of(count.metric)},
                              {"old", count.before.actual},
                              {"old_ideal", count.before.ideal},
                              {"new", count.after.actual},
                              {"new_ideal", count.after.ideal},
                              {"verdict", name_of(count.verdict)}});
  }
  return json;
}

}  // namespace

void add_profile(const inspection::Profile& profile, Json& report) {
  report.update({{"kind", "profile"},
                 {"version", profile_version},
                 {"kernels", Json::array()},
                 {"notes", profile.notes}});
  for (const inspection::KernelProfile& kernel : profile.kernels) {
    report["kernels"].push_back(kernel_json(kernel));
  }
}

Json explanation_json(const inspection::Explanation& explanation) {
  Json json{{"buffer", explanation.buffer},
            {"index", explanation.index},
            {"value", explanation.value},
            {"write_count", explanation.write_count},
            {"writes", Json::array()}};
  for (const inspection::TracedWrite& write : explanation.writes) {
    json["writes"].push_back(write_json(write));
  }
  return json;
}

Json first_nan_json(const inspection::FirstNan& first) {
  Json json = write_json(first.write);
  json["origins"] = Json::array();
  for (const inspection::NonFiniteOrigin& origin : first.origins) {
    Json entry = at_source(origin.source, {{"thread", origin.thread},
                                           {"value", origin.value},
                                           {"instruction", origin.instruction},
                                           {"operands", origin.operands}});
    if (!origin.loaded_from.empty()) entry["loaded_from"] = origin.loaded_from;
    json["origins"].push_back(std::move(entry));
  }
  return json;
}

std::string to_json(const inspection::ProfileComparison& comparison) {
  const int status = comparison.exit_status();
  const Json kernels = array_json(comparison.kernels, compared_kernel_json);
  return to_line(with_status(status, {{"kind", "compare"},
                                      {"exit_status", status},
                                      {"threshold", comparison.threshold},
                                      {"kernels", kernels}}));
}

std::optional<std::vector<inspection::KernelTotals>> parse_profile(const std::string& text) {
  const Json json = job::parse_json(text);
  if (!json.is_object() || !json.contains("kind") || json["kind"] != "profile") return std::nullopt;
  const job::Node root(json, "");
  if (to_double(root.get("version").number()) != profile_version) {
    throw input_error("it is from a later version of Kerndock; update this one");
  }
  if (const uint64_t status = read_count(root.get("exit_status"));
      status != 0 && status != results::unverified_status) {
    throw input_error("its run has failed, with the status {}, so its counts prove nothing",
                      status);
  }
  std::vector<inspection::KernelTotals> kernels;
  for (const job::Node& node : root.get("kernels").items()) {
    inspection::KernelTotals& kernel = kernels.emplace_back();
    kernel.name = node.get("name").string();
    for (size_t index = 0; index < kernel.counts.values.size(); ++index) {
      const std::string name(inspection::metric_names[index]);
      kernel.counts.values[index] = {read_count(node.get(name)),
                                     read_count(node.get("ideal_" + name))};
    }
  }
  if (kernels.empty())
    throw input_error("no kernel ran in this profile, so there is nothing to compare");
  return kernels;
}

}  // namespace kerndock::protocol
