#include <fmt/ranges.h>

#include "cli/commands.hpp"
#include "core/text.hpp"
#include "loader/core_plugin.hpp"

namespace kerndock::cli {
namespace {

std::string number_text(const Json& number, const Json& arg) {
  if (arg["dtypes"][0] != "float32" || !number.is_number()) return number.dump();
  return fmt::format("{}", number.get<float>());
}

/// "as x" for an argument whose dtype always follows an earlier one's.
std::string dtypes_text(const Json& arg, const Json& args) {
  std::vector<std::string> names;
  for (const Json& dtype : arg["dtypes"]) {
    if (std::ranges::count(names, dtype.get<std::string>()) == 0) names.push_back(dtype);
  }
  for (const Json& earlier : args) {
    if (&earlier == &arg || names.size() == 1) break;
    if (earlier["dtypes"] == arg["dtypes"]) return "as " + earlier["name"].get<std::string>();
  }
  return join(names, " ");
}

std::string arg_line(const Json& arg, const Json& args) {
  std::vector<std::string> facts{dtypes_text(arg, args)};
  if (arg.contains("ranks")) {
    std::vector<std::string> ranks;
    for (const Json& rank : arg["ranks"]) ranks.push_back(rank.dump());
    facts.push_back("rank " + join(ranks, " or "));
  }
  if (arg.contains("bounded")) facts.emplace_back("bounded");
  if (arg.contains("range")) {
    facts.push_back(number_text(arg["range"][0], arg) + " to " + number_text(arg["range"][1], arg));
  }
  if (arg.contains("default")) facts.push_back("default " + number_text(arg["default"], arg));
  if (const std::string doc = arg["doc"]; !doc.empty()) facts.push_back(doc);
  return fmt::format("      {:<12} {:<7} {}\n", arg["name"].get<std::string>(),
                     arg["kind"].get<std::string>(), join(facts, "; "));
}

std::string op_text(const std::string& plugin, const Json& op) {
  std::vector<std::string> traits;
  for (const auto& [key, words] : {std::pair{"elementwise", "elementwise"},
                                   {"in_place", "in place"},
                                   {"splits", "splits"},
                                   {"gpu_only", "GPU only"},
                                   {"reference", "has a reference"}}) {
    if (op[key] == true) traits.emplace_back(words);
  }
  if (!op["missing_features"].empty()) {
    traits.push_back("unavailable: this host lacks " + join(op["missing_features"]));
  }
  const std::string doc = op["doc"];
  std::string text =
      fmt::format("  {}.{}{}{}\n", plugin, op["name"].get<std::string>(),
                  doc.empty() ? "" : ": " + doc, traits.empty() ? "" : " [" + join(traits) + "]");
  for (const Json& arg : op["args"]) text += arg_line(arg, op["args"]);
  for (const Json& tunable : op["tunables"]) {
    const std::string about = tunable["doc"];
    text += fmt::format("      {:<12} tunable {}{}\n", tunable["name"].get<std::string>(),
                        fmt::join(tunable["values"].get<std::vector<int64_t>>(), " "),
                        about.empty() ? "" : "; " + about);
  }
  return text;
}

std::string plugin_text(const Json& plugin) {
  const std::string name = plugin["name"];
  const std::string file = plugin["file"];
  if (plugin.contains("error")) {
    return fmt::format("{} is broken: {}\n", name, plugin["error"]["message"].get<std::string>());
  }
  std::string text = fmt::format("{} {}  {}\n", name, plugin["version"].get<std::string>(), file);
  if (const std::string doc = plugin["doc"]; !doc.empty()) text += "  " + doc + '\n';
  for (const Json& op : plugin["ops"]) text += op_text(name, op);
  return text;
}

/// The built-in plugin has no file.
std::vector<std::filesystem::path> files_to_list(const Session& session) {
  const std::string& name = session.arguments.name;
  if (name == loader::core_plugin_name) return {std::filesystem::path()};
  if (!name.empty()) return {session.plugin_file()};
  std::vector<std::filesystem::path> files = session.search_path().list();
  files.insert(files.begin(), std::filesystem::path());
  return files;
}

}  // namespace

int plugins(Session& session) {
  Json listing{{"version", 1}, {"search_path", session.search_path().folders()}};
  std::vector<std::string> texts;
  for (const std::filesystem::path& file : files_to_list(session)) {
    Json plugin =
        session.supervisor().ask({{"command", "describe"}, {"file", file}},
                                 session.arguments.timeout.value_or(load_timeout_seconds));
    if (!session.arguments.name.empty()) or_throw(plugin);
    if (plugin.contains("error")) plugin.update({{"name", file.stem()}, {"file", file}});
    texts.push_back(plugin_text(plugin));
    listing["plugins"].push_back(std::move(plugin));
  }
  session.print(listing, join(texts, "\n"));
  return 0;
}

}  // namespace kerndock::cli
