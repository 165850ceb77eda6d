#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "harness/case.hpp"

namespace kerndock::differential {

enum class Detail {
  summary,  // digests, unless the case has a tolerance
  whole,    // every value
};

/// The line of a fixture file that keeps `results`, which come from defined_part().
std::string fixture_line(const Case& test, const Table& results, Detail detail);

/// The GPU's answers to one group of cases.
class Fixture {
 public:
  explicit Fixture(std::string_view text);

  size_t size() const { return lines_.size(); }

  /// Returns an empty text if `results` are the recorded ones, and otherwise all that the record
  /// can tell about the difference.
  std::string differences(const Case& test, const Table& results, std::string_view source) const;

 private:
  std::map<std::string, std::vector<std::string>> lines_;
};

std::filesystem::path fixture_path(const std::filesystem::path& folder, std::string_view group);

}  // namespace kerndock::differential
