#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "job/job.hpp"

namespace kerndock::job {

/// A JSON value that knows its place in the job. Asking it for something that it is not is an
/// error, which gives the place, what was found and what was expected.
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

  /// Refuses anything but an object whose keys are all among `keys`.
  void allow(const std::vector<std::string>& keys) const;
  std::optional<Node> find(const std::string& key) const;
  Node get(const std::string& key) const;
  /// Returns the one of `keys` that the object has, if any. More than one is an error.
  std::optional<std::string> one_of(const std::vector<std::string>& keys) const;

  std::vector<std::pair<std::string, Node>> members() const;
  std::vector<Node> items() const;
  /// Returns the items of a list, or else this value alone.
  std::vector<Node> one_or_more() const;

  bool flag() const;
  std::string string() const;
  Number number() const;
  Text text() const { return {place_, string()}; }
  /// Reads a path, and turns Windows's separators into slashes.
  Text path() const;
  Term term() const;
  Value value() const { return term().value(); }
  /// Reads a list of `least` to `most` values. A single value need not be in a list.
  std::vector<Value> values(size_t least, size_t most) const;
  /// Reads nested lists, or a single number, as an array.
  Values array() const;

 private:
  const nlohmann::json* json_;
  std::string place_;
};

}  // namespace kerndock::job
