#include "tuning/exchange/t1.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "job/json_text.hpp"
#include "tuning/exchange/python_list.hpp"
#include "tuning/exchange/t1_arguments.hpp"

namespace kerndock::tuning {
namespace {

constexpr std::array<const char*, 3> t1_axes{"X", "Y", "Z"};

std::vector<std::string> extents(const job::Node& sizes, const T1Problem& problem) {
  if (!sizes.is_object()) throw sizes.expected("an object with X, Y and Z");
  std::vector<std::string> result;
  for (const char* axis : t1_axes) {
    const auto size = given(sizes, axis);
    result.push_back(size ? as_whole(problem.expression(*size).text()) : "1");
  }
  return result;
}

std::vector<std::string> grid_divisors(const job::Node& kernel, size_t axis,
                                       const T1Problem& problem) {
  std::vector<std::string> divisors;
  for (const job::Node& node : given_items(kernel, std::string("GridDiv") + t1_axes.at(axis))) {
    divisors.push_back("(" + problem.expression(node).text() + ")");
  }
  return divisors;
}

/// Files that divide a ProblemSize have a GlobalSize only because the schema demands one.
bool divides_problem(const job::Node& kernel, const T1Problem& problem) {
  if (problem.problem_size().empty()) return false;
  for (size_t axis = 0; axis < t1_axes.size(); ++axis) {
    if (!grid_divisors(kernel, axis, problem).empty()) return true;
  }
  return !given(kernel, "GlobalSize");
}

std::vector<std::string> grid_of(const job::Node& kernel, const std::vector<std::string>& block,
                                 const T1Problem& problem) {
  std::vector<std::string> grid;
  if (divides_problem(kernel, problem)) {
    for (size_t axis = 0; axis < std::min(block.size(), problem.problem_size().size()); ++axis) {
      const std::vector<std::string> divisors = grid_divisors(kernel, axis, problem);
      grid.push_back(fmt::format("ceil_div({}, {})", problem.problem_size()[axis],
                                 divisors.empty() ? block[axis] : join(divisors, " * ")));
    }
    return grid;
  }
  grid = extents(kernel.get("GlobalSize"), problem);
  const auto type = given(kernel, "GlobalSizeType");
  if (!type || type->string() == "CUDA" || type->string() == "Vulkan") return grid;
  if (type->string() != "OpenCL") throw type->expected("CUDA, OpenCL or Vulkan");
  for (size_t axis = 0; axis < grid.size(); ++axis) {
    grid[axis] = fmt::format("ceil_div({}, {})", grid[axis], block[axis]);
  }
  return grid;
}

nlohmann::json launch_key(const job::Node& kernel, std::vector<std::string> shared_bytes,
                          const T1Problem& problem) {
  const std::vector<std::string> block = extents(kernel.get("LocalSize"), problem);
  nlohmann::json launch{{"grid", grid_of(kernel, block, problem)}, {"block", block}};
  if (const auto bytes = given(kernel, "SharedMemory")) {
    shared_bytes.push_back("(" + problem.expression(*bytes).text() + ")");
  }
  if (!shared_bytes.empty()) launch["shared"] = join(shared_bytes, " + ");
  return launch;
}

nlohmann::json value_key(const Choice& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return {{"text", *text}};
  return choice_json(value);
}

nlohmann::json tune_key(const T1Problem& problem) {
  nlohmann::json tune{{"params", nlohmann::json::object()}, {"where", nlohmann::json::array()}};
  const auto defaults = problem.defaults();
  for (size_t k = 0; k < problem.parameters().size(); ++k) {
    const auto& [name, values] = problem.parameters()[k];
    for (const Choice& value : values) tune["params"][name].push_back(value_key(value));
    if (defaults) tune["default"][name] = value_key(values[(*defaults)[k]]);
  }
  for (const job::Value& condition : problem.conditions()) {
    tune["where"].push_back(condition.expression.text());
  }
  return tune;
}

}  // namespace

bool is_t1(std::string_view text) {
  const nlohmann::json document = job::parse_json(text);
  return document.contains("ConfigurationSpace") || document.contains("KernelSpecification");
}

job::Space t1_space(std::string_view text) {
  const nlohmann::json document = job::parse_json(text);
  const T1Problem problem(job::Node(document, ""));
  return {problem.parameters(), problem.conditions(), NoNames()};
}

std::string t1_job(std::string_view text) {
  const nlohmann::json document = job::parse_json(text);
  const job::Node root(document, "");
  const T1Problem problem(root);
  const job::Node kernel = root.get("KernelSpecification");
  if (const auto language = given(kernel, "Language");
      language && to_lower(language->string()) != "cuda") {
    throw language->error(
        fmt::format("the kernel is in {}, and Kerndock runs only CUDA", language->string()));
  }
  const T1Arguments arguments = translate_arguments(kernel, problem);
  nlohmann::json step{{"module", kernel.get("KernelFile").string()},
                      {"kernel", kernel.get("KernelName").string()},
                      {"args", arguments.args},
                      {"symbols", arguments.symbols},
                      {"launch", launch_key(kernel, arguments.shared_bytes, problem)},
                      {"tune", tune_key(problem)}};
  // Sources written for Kernel Tuner define their parameters themselves unless this is defined.
  step["defines"]["kernel_tuner"] = 1;
  for (const job::Node& option : given_items(kernel, "CompilerOptions")) {
    step["options"].push_back(option.string());
  }
  const nlohmann::json result{{"buffers", arguments.buffers},
                              {"steps", nlohmann::json::array({step})},
                              {"checks", arguments.checks}};
  return result.dump(2);
}

}  // namespace kerndock::tuning
