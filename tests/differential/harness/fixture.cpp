#include "harness/fixture.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.hpp"
#include "harness/compare.hpp"
#include "harness/random.hpp"
#include "harness/summary.hpp"

namespace kerndock::differential {
namespace {

// A line's fields, between tabs: name, stamp, and then either the values or the four of a summary.
constexpr size_t fields_of_values = 3;
constexpr size_t fields_of_summary = 6;

/// Changes with the case, so that an outdated record is not blamed on emu.
std::string stamp_of(const Case& test) {
  uint64_t hash = mix(hash_of(test.is_compiled ? test.kernel : test.ptx) ^ test.result_cells());
  for (const uint64_t value : test.input) hash = mix(hash ^ value);
  for (const uint64_t value : test.by_value) hash = mix(hash ^ value);
  return fmt::format("{:04x}", hash >> 48);
}

bool is_exact(const Case& test) {
  return std::all_of(test.results.begin(), test.results.end(),
                     [](const Column& column) { return column.tolerance.is_exact(); });
}

uint64_t from_hex(const std::string& text) { return std::stoull(text, nullptr, 16); }

}  // namespace

std::string fixture_line(const Case& test, const Table& results, Detail detail) {
  std::string line = fmt::format("{}\t{}\t", test.name, stamp_of(test));
  if (detail == Detail::summary && is_exact(test)) {
    const Summary summary = summarise(test, results);
    return fmt::format("{}{:x}\t{:x}\t{}\t{}\n", line, summary.digest, summary.folded,
                       summary.row_marks, summary.column_marks);
  }
  for (const uint64_t value : results) line += fmt::format("{:x} ", value);
  line.back() = '\n';
  return line;
}

Fixture::Fixture(std::string_view text) {
  for (const std::string& line : split(text, '\n')) {
    if (line.empty() || line.front() == '#') continue;
    const std::vector<std::string> fields = split(line, '\t');
    lines_[fields.front()] = fields;
  }
}

std::string Fixture::differences(const Case& test, const Table& results,
                                 std::string_view source) const {
  constexpr const char* damaged = "its record is damaged; record the fixtures again\n";
  const auto line = lines_.find(test.name);
  if (line == lines_.end()) return "it has no record; record the fixtures again\n";
  const std::vector<std::string>& fields = line->second;
  if (fields.size() != fields_of_values && fields.size() != fields_of_summary) return damaged;
  if (fields[1] != stamp_of(test)) return "it has changed; record the fixtures again\n";

  if (fields.size() == fields_of_summary) {
    const Summary gpu{from_hex(fields[2]), from_hex(fields[3]), fields[4], fields[5]};
    return differential::differences(test, gpu, results, source);
  }
  Table gpu;
  for (const std::string& value : split(fields[2], ' ')) gpu.push_back(from_hex(value));
  if (gpu.size() != results.size()) return damaged;
  return differential::differences(test, gpu, results, source);
}

std::filesystem::path fixture_path(const std::filesystem::path& folder, std::string_view group) {
  return folder / fmt::format("{}.tsv", group);
}

}  // namespace kerndock::differential
