#include "job/node.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/text.hpp"

namespace kerndock::job {
namespace {

using nlohmann::json;

constexpr size_t longest_quote = 40;

std::string describe(const json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "an object";
  const std::string written = value.dump();
  return written.size() <= longest_quote ? written : "a long text";
}

std::optional<Number> to_number(const json& value) {
  if (value.is_boolean()) return Number(int64_t{value.get<bool>()});
  if (value.is_number_unsigned()) return unsigned_number(value.get<uint64_t>());
  if (value.is_number_integer()) return Number(value.get<int64_t>());
  if (value.is_number_float()) return Number(value.get<double>());
  return std::nullopt;
}

/// Appends the elements of nested lists. `position` holds the indexes that lead to `value`. A place
/// is spelled out only where it is needed, since there may be millions of elements.
void flatten(const json& value, Shape& position, Values& into) {
  const auto node = [&] {
    std::string place = into.place;
    for (const int64_t index : position) place += fmt::format("[{}]", index);
    return Node(value, place);
  };
  if (position.size() == into.shape.size()) {
    if (const auto number = to_number(value)) {
      into.elements.emplace_back(*number);
    } else {
      into.elements.emplace_back(node().value().expression);
    }
    return;
  }
  const int64_t length = into.shape[position.size()];
  if (!value.is_array() || std::ssize(value) != length) {
    throw node().error(fmt::format(
        "the lists are ragged: like the first, this must be a list of {}", plural(length, "item")));
  }
  position.push_back(0);
  for (const json& item : value) {
    flatten(item, position, into);
    ++position.back();
  }
  position.pop_back();
}

}  // namespace

Value Term::value() const {
  if (const auto* number = std::get_if<Number>(&content)) {
    return {place, expr::Expression::constant(*number)};
  }
  return {place,
          at(place, [&] { return expr::Expression::parse(std::get<std::string>(content)); })};
}

Error Node::error(std::string_view message) const {
  return input_error("{}{}{}", place_, place_.empty() ? "" : ": ", message);
}

Error Node::expected(std::string_view what) const {
  return error(fmt::format("expected {}, but found {}", what, describe(*json_)));
}

bool Node::is_null() const { return json_->is_null(); }
bool Node::is_text() const { return json_->is_string(); }
bool Node::is_list() const { return json_->is_array(); }
bool Node::is_object() const { return json_->is_object(); }

void Node::allow(const std::vector<std::string>& keys) const {
  if (!is_object()) throw expected("an object with keys such as " + join(keys));
  for (const auto& [key, value] : json_->items()) {
    if (std::ranges::count(keys, key) == 0) throw error(unknown_name("key", key, keys));
  }
}

std::optional<Node> Node::find(const std::string& key) const {
  const auto found = json_->find(key);
  if (found == json_->end()) return std::nullopt;
  return Node(*found, place_.empty() ? key : place_ + "." + key);
}

Node Node::get(const std::string& key) const {
  if (auto found = find(key)) return *std::move(found);
  throw error(fmt::format("the key \"{}\" is missing", key));
}

std::optional<std::string> Node::one_of(const std::vector<std::string>& keys) const {
  std::optional<std::string> chosen;
  for (const std::string& key : keys) {
    if (!json_->contains(key)) continue;
    if (chosen) throw error(fmt::format("it has both \"{}\" and \"{}\"; keep one", *chosen, key));
    chosen = key;
  }
  return chosen;
}

std::vector<std::pair<std::string, Node>> Node::members() const {
  if (!is_object()) throw expected("an object, in { }");
  std::vector<std::pair<std::string, Node>> members;
  for (const auto& [key, value] : json_->items()) {
    members.emplace_back(key, Node(value, place_ + "." + key));
  }
  return members;
}

std::vector<Node> Node::items() const {
  if (!is_list()) throw expected("a list, in [ ]");
  std::vector<Node> items;
  for (const json& item : *json_) {
    items.emplace_back(item, fmt::format("{}[{}]", place_, items.size()));
  }
  return items;
}

std::vector<Node> Node::one_or_more() const { return is_list() ? items() : std::vector{*this}; }

bool Node::flag() const {
  if (!json_->is_boolean()) throw expected("true or false");
  return json_->get<bool>();
}

std::string Node::string() const {
  if (!is_text()) throw expected("text in quotes");
  auto text = json_->get<std::string>();
  if (text.find('\0') != text.npos) throw error("text cannot hold a zero character");
  return text;
}

Number Node::number() const {
  if (const auto number = to_number(*json_)) return *number;
  throw expected("a number");
}

Text Node::path() const {
  Text path = text();
  if (path.text.empty()) throw error("the path is empty");
  if (path.text.find_first_of("\b\f\n\r\t") != path.text.npos) {
    throw error(
        "in this path a backslash made a control character, as in \\n or \\t; write / or \\\\");
  }
  std::ranges::replace(path.text, '\\', '/');
  return path;
}

Term Node::term() const {
  if (is_text()) return {place_, string()};
  if (const auto number = to_number(*json_)) return {place_, *number};
  throw expected("a number or an expression");
}

std::vector<Value> Node::values(size_t least, size_t most) const {
  const std::vector<Node> nodes = one_or_more();
  if (nodes.size() < least || nodes.size() > most) {
    throw error(fmt::format("expected {}{} values, but found {}",
                            least == most ? "" : fmt::format("{} to ", least), most, nodes.size()));
  }
  std::vector<Value> values;
  values.reserve(nodes.size());
  for (const Node& node : nodes) values.push_back(node.value());
  return values;
}

Values Node::array() const {
  Values values{place_};
  for (const json* first = json_; first->is_array(); first = &first->front()) {
    values.shape.push_back(std::ssize(*first));
    if (first->empty()) break;
  }
  Shape position;
  flatten(*json_, position, values);
  return values;
}

}  // namespace kerndock::job
