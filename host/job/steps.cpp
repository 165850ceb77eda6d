#include "job/steps.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"

namespace kerndock::job {
namespace {

Launch parse_launch(const std::optional<Node>& node, bool is_of_kernel) {
  Launch launch;
  if (!node) return launch;
  std::vector<std::string> keys{"grid", "block", "shared"};
  if (is_of_kernel) keys.insert(keys.end(), {"cooperative", "cluster"});
  node->allow(keys);
  if (const auto cooperative = node->find("cooperative")) launch.cooperative = cooperative->flag();
  if (const auto cluster = node->find("cluster")) launch.cluster = cluster->values(1, 3);
  if (const auto grid = node->find("grid")) launch.grid = grid->values(1, 3);
  if (const auto block = node->find("block")) launch.block = block->values(1, 3);
  if (const auto shared = node->find("shared")) launch.shared = shared->value();
  return launch;
}

OpStep parse_op(const Node& node) {
  node.allow({"op", "args", "launch", "tune", "name", "description"});
  const std::string name = node.get("op").string();
  const size_t dot = name.rfind('.');
  if (dot == name.npos || dot == 0 || dot + 1 == name.size()) {
    throw node.get("op").expected("PLUGIN.OP, such as \"vector.add\"");
  }
  OpStep step{
      name.substr(0, dot), name.substr(dot + 1), {}, parse_launch(node.find("launch"), false)};
  if (const auto args = node.find("args")) {
    for (const auto& [key, value] : args->members()) {
      OpArg& arg = step.args[key];
      arg = {value.place(), value.is_list()};
      if (value.is_null()) continue;
      for (const Node& item : value.one_or_more()) arg.items.push_back(item.term());
    }
  }
  return step;
}

/// Reads {"buffer": "x"}, with its "as" and, for a library's function, its "on".
KernelArg parse_buffer_arg(const Node& node, bool is_of_function) {
  std::vector<std::string> keys{"buffer", "as"};
  if (is_of_function) keys.emplace_back("on");
  node.allow(keys);
  KernelArg arg{KernelArg::Kind::buffer, {node.place(), node.get("buffer").string()}};
  if (const auto as = node.find("as")) {
    const std::string dtype = as->string();
    arg.kind = KernelArg::Kind::buffer_as;
    arg.dtype = at(as->place(), [&] { return parse_dtype(dtype); });
  }
  if (const auto on = node.find("on")) {
    arg.is_on_device = on->string() == "device";
    if (!arg.is_on_device && on->string() != "host") throw on->expected("\"host\" or \"device\"");
  }
  return arg;
}

KernelArg parse_tensor_map(const Node& node) {
  node.allow({"tensor_map", "box", "swizzle", "fill", "const"});
  KernelArg arg{KernelArg::Kind::tensor_map, {node.place(), node.get("tensor_map").string()}};
  arg.box = node.get("box").values(1, 5);
  if (const auto swizzle = node.find("swizzle")) arg.swizzle = swizzle->value();
  if (const auto is_const = node.find("const")) arg.is_const = is_const->flag();
  if (const auto fill = node.find("fill")) {
    arg.fills_with_nan = fill->string() == "nan";
    if (!arg.fills_with_nan && fill->string() != "zero")
      throw fill->expected("\"zero\" or \"nan\"");
  }
  return arg;
}

KernelArg parse_kernel_arg(const Node& node, bool is_of_function = false) {
  using Kind = KernelArg::Kind;
  const auto parse_part = [](const Node& part) {
    KernelArg arg = parse_kernel_arg(part);
    if (arg.kind == Kind::tensor_map)
      throw part.error("a tensor map must be an argument of its own");
    return arg;
  };
  if (node.is_null()) return {Kind::null, {node.place()}};
  if (node.is_list()) {
    if (is_of_function) throw node.expected("one argument; a function takes no list");
    KernelArg arg{Kind::list, {node.place()}};
    for (const Node& item : node.items()) arg.fields.push_back(parse_part(item));
    return arg;
  }
  if (!node.is_object()) return {Kind::term, node.term()};
  if (node.find("buffer")) return parse_buffer_arg(node, is_of_function);
  if (node.find("tensor_map") && !is_of_function) return parse_tensor_map(node);
  if (const auto fields = node.find("struct")) {
    node.allow({"struct"});
    KernelArg arg{Kind::structure, {node.place()}};
    for (const Node& field : fields->items()) arg.fields.push_back(parse_part(field));
    return arg;
  }
  const auto members = node.members();
  const auto dtype = members.size() == 1 ? find_dtype(members[0].first) : std::nullopt;
  if (dtype) return {Kind::typed, members[0].second.term(), *dtype};
  std::vector<std::string> keys = names_of(dtypes);
  keys.insert(keys.begin(), {"buffer", "struct"});
  node.allow(keys);
  throw node.expected("one dtype with its value, such as {\"float32\": 0.5}");
}

Split parse_split(const Node& node) {
  node.allow({"rows", "whole", "sum", "min", "max", "halo", "offset", "total"});
  constexpr std::array<std::pair<const char*, Role>, 5> roles{{{"rows", Role::rows},
                                                               {"whole", Role::whole},
                                                               {"sum", Role::sum},
                                                               {"min", Role::min},
                                                               {"max", Role::max}}};
  Split split{node.place(), {}, {node.place()}};
  if (node.get("rows").one_or_more().empty())
    throw node.get("rows").expected("at least one buffer");
  for (const auto& [key, role] : roles) {
    for (const Node& name : node.find(key) ? node.get(key).one_or_more() : std::vector<Node>()) {
      for (const auto& [other, ignored] : split.buffers) {
        if (other.text == name.string()) throw name.error("this buffer is also at " + other.place);
      }
      if (is_reduction(role) && node.find("halo")) {
        throw name.error("with a halo, parts would count some rows twice; use two steps");
      }
      split.buffers.emplace_back(name.text(), role);
    }
  }
  if (const auto halo = node.find("halo")) split.halo = halo->value();
  if (const auto offset = node.find("offset")) split.offset = offset->text();
  if (const auto total = node.find("total")) split.total = total->text();
  return split;
}

Amounts parse_amounts(const Node& step) {
  Amounts amounts;
  if (const auto flops = step.find("flops")) amounts.flops = flops->value();
  if (const auto bytes = step.find("bytes")) amounts.bytes = bytes->value();
  return amounts;
}

/// Reads a module's text, which may be a list of its lines.
std::string parse_source(const Node& node) {
  std::string text;
  for (const Node& line : node.one_or_more()) text += line.string() + '\n';
  return text;
}

ModuleStep parse_module(const Node& node) {
  node.allow({"module", "source", "kernel", "args", "launch", "symbols", "split", "defines",
              "include_dirs", "options", "tune", "flops", "bytes", "name", "description"});
  const std::optional<Node> source = node.find("source");
  ModuleStep step{source ? Text{source->place(), source_file_name} : node.get("module").path(),
                  node.get("kernel").text()};
  if (source) step.source = parse_source(*source);
  if (const auto args = node.find("args")) {
    for (const Node& arg : args->items()) step.args.push_back(parse_kernel_arg(arg));
  }
  if (const auto symbols = node.find("symbols")) {
    for (const auto& [name, value] : symbols->members()) {
      step.symbols.emplace(name, parse_kernel_arg(value));
    }
  }
  step.compile = parse_compile_options(node);
  if (const auto split = node.find("split")) step.split = parse_split(*split);
  step.amounts = parse_amounts(node);
  step.launch = parse_launch(node.find("launch"), true);
  if (step.launch.grid.empty() || step.launch.block.empty()) {
    throw node.error("a kernel needs \"launch\": {\"grid\": ..., \"block\": ...}");
  }
  return step;
}

LibraryStep parse_library(const Node& node) {
  node.allow(
      {"library", "function", "args", "result", "tune", "flops", "bytes", "name", "description"});
  LibraryStep step{node.get("library").path(), node.get("function").text()};
  if (const auto args = node.find("args")) {
    for (const Node& arg : args->items()) step.args.push_back(parse_kernel_arg(arg, true));
  }
  if (const auto result = node.find("result")) step.result = result->text();
  step.amounts = parse_amounts(node);
  return step;
}

EvalStep parse_eval(const Node& node) {
  node.allow({"eval", "out", "dtype", "shape", "name", "description"});
  EvalStep step{node.get("eval").value(), node.get("out").text()};
  if (const auto dtype = node.find("dtype")) step.dtype = dtype->text();
  if (const auto shape = node.find("shape")) step.shape = shape->values(0, max_rank);
  return step;
}

Tune parse_tune(const Node& node) {
  node.allow({"params", "where", "default"});
  Tune tune{node.place()};
  for (const auto& [name, values] : node.get("params").members()) {
    std::vector<Var>& list = tune.params[name];
    for (const Node& value : values.one_or_more()) list.push_back(parse_var(name, value));
    if (list.empty()) throw values.expected("at least one value");
  }
  if (const auto where = node.find("where")) {
    for (const Node& condition : where->one_or_more()) tune.where.push_back(condition.value());
  }
  if (const auto defaults = node.find("default")) {
    std::vector<std::string> names;
    names.reserve(tune.params.size());
    for (const auto& [name, values] : tune.params) names.push_back(name);
    defaults->allow(names);
    for (const auto& [name, value] : defaults->members())
      tune.defaults[name] = parse_var(name, value);
  }
  return tune;
}

class StepParser {
 public:
  std::vector<Step> list(const Node& node) {
    std::vector<Step> steps;
    for (const Node& item : node.items()) steps.push_back(step(item));
    return steps;
  }

 private:
  Step step(const Node& node) {
    if (++count_ > max_steps) {
      throw node.error(fmt::format("a job may have {} steps; use \"repeat\"", max_steps));
    }
    const auto kind = node.is_object()
                          ? node.one_of({"op", "module", "source", "library", "eval", "repeat"})
                          : std::nullopt;
    if (!kind) {
      node.allow({"op", "module", "source", "library", "eval", "repeat", "args", "kernel",
                  "function", "launch", "steps", "name"});
      throw node.error(
          "a step needs \"op\", \"module\", \"source\", \"library\", \"eval\" or \"repeat\"");
    }
    Step step{node.place(), "repeat"};
    if (*kind == "op") {
      step.action = parse_op(node);
      step.name = node.get("op").string();
    } else if (*kind == "module" || *kind == "source") {
      step.action = parse_module(node);
      step.name = node.get("kernel").string();
    } else if (*kind == "library") {
      step.action = parse_library(node);
      step.name = node.get("function").string();
    } else if (*kind == "eval") {
      step.action = parse_eval(node);
      step.name = "eval";
    } else {
      step.action = repeat(node);
    }
    if (const auto tune = node.find("tune")) step.tune = parse_tune(*tune);
    if (const auto name = node.find("name")) step.name = name->string();
    return step;
  }

  Repeat repeat(const Node& node) {
    node.allow({"repeat", "steps", "index", "swap", "while", "name", "description"});
    if (++depth_ > max_repeat_depth) {
      throw node.error(fmt::format("repeats may nest {} deep", max_repeat_depth));
    }
    Repeat repeat{node.get("repeat").value()};
    if (const auto index = node.find("index")) repeat.index = index->text();
    if (const auto condition = node.find("while")) repeat.condition = condition->value();
    for (const Node& pair : node.find("swap") ? node.get("swap").items() : std::vector<Node>()) {
      const std::vector<Node> names = pair.one_or_more();
      if (names.size() != 2)
        throw pair.expected("a pair of buffers, as in \"swap\": [[\"u\", \"v\"]]");
      repeat.swaps.emplace_back(names[0].text(), names[1].text());
    }
    repeat.steps = list(node.get("steps"));
    --depth_;
    return repeat;
  }

  size_t count_ = 0;
  size_t depth_ = 0;
};

}  // namespace

std::vector<Step> parse_steps(const Node& list) { return StepParser().list(list); }

Var parse_var(const std::string& name, const Node& node) {
  if (!expr::is_name(name)) {
    throw node.error(
        "a var's name is letters, digits and _, does not start with a digit, and is "
        "not i or a keyword");
  }
  if (node.is_object()) {
    node.allow({"text"});
    return node.get("text").text();
  }
  try {
    return node.value();
  } catch (const Error& error) {
    throw input_error("{}\nIf this is text, write {{\"text\": \"...\"}}", error.what());
  }
}

CompileOptions parse_compile_options(const Node& object) {
  CompileOptions compile;
  if (const auto defines = object.find("defines")) {
    for (const auto& [name, value] : defines->members()) {
      std::string text;
      if (value.is_text()) {
        text = value.string();
      } else if (!value.is_null()) {
        text = cpp_literal(value.number());
      }
      compile.defines.emplace(name, Text{value.place(), text});
    }
  }
  if (const auto folders = object.find("include_dirs")) {
    for (const Node& folder : folders->one_or_more()) compile.include_dirs.push_back(folder.path());
  }
  if (const auto options = object.find("options")) {
    for (const Node& option : options->one_or_more()) compile.options.push_back(option.text());
  }
  return compile;
}

std::string cpp_literal(const Number& number) {
  const auto* real = std::get_if<double>(&number);
  const std::string digits = real != nullptr ? fmt::format("{}", *real) : to_string(number);
  return real != nullptr && digits.find_first_of(".en") == digits.npos ? digits + ".0" : digits;
}

}  // namespace kerndock::job
