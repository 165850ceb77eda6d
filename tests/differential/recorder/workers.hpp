#pragma once

#include <optional>
#include <string>
#include <vector>

#include "harness/case.hpp"

namespace kerndock::differential {

struct Answers {
  std::string gpu;
  /// Nothing for a case that faulted or hung.
  std::vector<std::optional<Table>> results;
};

/// Runs the cases in child processes, because a fault ruins a process's GPU for good and a hung
/// kernel ends only with its process. The caller must have no other thread and no CUDA context.
Answers run_in_workers(const std::vector<const Case*>& cases);

}  // namespace kerndock::differential
