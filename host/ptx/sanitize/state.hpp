#pragma once

#include <mutex>
#include <vector>

#include "ptx/sanitize/definedness.hpp"
#include "ptx/sanitizer.hpp"

namespace kerndock::ptx {

struct Sanitizer::State {
  /// Drops a finding whose kind and line are there already.
  void add(Finding finding);

  std::mutex memory_mutex;  // a launch holds it throughout, as it points into `definedness`
  Definedness definedness;
  std::mutex findings_mutex;
  std::vector<Finding> findings;
};

}  // namespace kerndock::ptx
