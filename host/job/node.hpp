#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "job/job.hpp"

namespace kerndock::job {

/// A piece of JSON that knows its place. Asking it for what it is not is an error that says where,
/// what was found and what is wanted.
class Node {
 public:
  Node(const nlohmann::json& json, std::string place) : json_(&json), place_(std::move(place)) {}

  const std::string& place() const { return place_; }
  Error error(std::string_view message) const;
  Error expected(std::string_view what) const;

  bool is_null() const;
  bool is_text() const;
  bool is_list() const;
  bool is_object() const;

  /// Refuses anything but an object with no keys but these.
  void allow(const std::vector<std::string>& keys) const;
  std::optional<Node> find(const std::string& key) const;
  Node get(const std::string& key) const;
  /// Which of `keys` it has; more than one is an error.
  std::optional<std::string> one_of(const std::vector<std::string>& keys) const;

  std::vector<std::pair<std::string, Node>> members() const;
  std::vector<Node> items() const;
  /// The items of a list, or this alone.
  std::vector<Node> one_or_more() const;

  bool flag() const;
  std::string string() const;
  Number number() const;
  Text text() const { return {place_, string()}; }
  /// With Windows's separators turned into slashes.
  Text path() const;
  Term term() const;
  Value value() const { return term().value(); }
  /// Between `least` and `most` values; one need not be in a list.
  std::vector<Value> values(size_t least, size_t most) const;
  /// Nested lists, or one number.
  Values array() const;

 private:
  const nlohmann::json* json_;
  std::string place_;
};

}  // namespace kerndock::job
