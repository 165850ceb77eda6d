#pragma once

#include <filesystem>

#include "protocol/measurements.hpp"

namespace kerndock::tuning {

struct CompareOptions {
  /// A change of less than this fraction of the old time counts as none.
  double threshold = 0;
  bool any_device = false;
};

/// Compares two files that `bench` wrote, step by step.
protocol::Comparison compare_benches(const std::filesystem::path& old_file,
                                     const std::filesystem::path& new_file,
                                     const CompareOptions& options);

}  // namespace kerndock::tuning
