#include "harness/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <optional>

#include "harness/compare.hpp"
#include "harness/random.hpp"

namespace kerndock::differential {
namespace {

constexpr std::string_view digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

uint64_t cell_digest(size_t cell, uint64_t value) { return mix(mix(cell) ^ value) >> 16; }

size_t row_mark(const Summary& summary, size_t row) {
  return digits.find(summary.row_marks.at(row / 6)) >> row % 6 & 1;
}

std::optional<Table> with_one_cell_mended(const Summary& gpu, const Summary& own, Table results) {
  for (size_t cell = 0; cell < results.size(); ++cell) {
    const uint64_t mended = results[cell] ^ gpu.folded ^ own.folded;
    if ((own.digest ^ cell_digest(cell, results[cell]) ^ cell_digest(cell, mended)) == gpu.digest) {
      results[cell] = mended;
      return results;
    }
  }
  return std::nullopt;
}

std::vector<size_t> wrong_columns(const Summary& gpu, const Summary& own) {
  std::vector<size_t> columns;
  for (size_t at = 0; at < own.column_marks.size(); at += 2) {
    if (own.column_marks.substr(at, 2) != gpu.column_marks.substr(at, 2)) columns.push_back(at / 2);
  }
  return columns;
}

}  // namespace

Summary summarise(const Case& test, const Table& results) {
  const size_t rows = test.rows();
  Summary summary;
  std::vector<unsigned> marks((rows + 5) / 6);
  for (size_t first = 0; first < results.size(); first += rows) {
    uint64_t digest = 0;
    for (size_t row = 0; row < rows; ++row) {
      const uint64_t value = results[first + row];
      digest ^= cell_digest(first + row, value);
      summary.folded ^= value;
      // The lowest bit always counts: predicates and roundings go wrong there.
      marks[row / 6] ^= (std::popcount(value & (mix(first + row) | 1)) & 1U) << row % 6;
    }
    summary.digest ^= digest;
    summary.column_marks += {digits[digest % 64], digits[digest / 64 % 64]};
  }
  for (const unsigned six : marks) summary.row_marks += digits[six];
  return summary;
}

std::string differences(const Case& test, const Summary& gpu, const Table& results,
                        std::string_view source) {
  const Summary own = summarise(test, results);
  if (own.digest == gpu.digest) return "";
  if (const auto mended = with_one_cell_mended(gpu, own, results)) {
    return differences(test, *mended, results, source);
  }

  const std::vector<size_t> columns = wrong_columns(gpu, own);
  std::string names;
  for (const size_t column : columns) names += " " + test.results[column].name;
  std::string text;
  size_t wrong_rows = 0;
  for (size_t row = 0; row < test.rows(); ++row) {
    if (row_mark(own, row) == row_mark(gpu, row) || ++wrong_rows > rows_shown) continue;
    text += fmt::format("  {}\n", describe_row(test, row));
    for (const size_t column : columns) {
      const Column& result = test.results[column];
      text += fmt::format("    {}: {} {}\n", result.name, source,
                          result.type->show(results[column * test.rows() + row]));
    }
  }
  return fmt::format("at least {} of {} threads differ from the GPU, in:{}\n{}",
                     std::max<size_t>(wrong_rows, 1), test.rows(), names, text);
}

}  // namespace kerndock::differential
