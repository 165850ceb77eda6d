#pragma once

#include <string>
#include <vector>

#include "ptx/run/block.hpp"
#include "ptx/sanitize/launch_watch.hpp"

namespace kerndock::ptx {

/// Passes findings on, and remembers their lines so that no message is made twice.
class Reporter {
 public:
  explicit Reporter(const Grid& grid) : grid_(grid), reported_(grid.program.locations.size()) {}

  bool wants(FindingKind kind, uint32_t location) const {
    return (reported_[location] & bit(kind)) == 0;
  }

  void report(FindingKind kind, uint32_t location, std::string message) {
    reported_[location] |= bit(kind);
    const Location& place = grid_.program.locations[location];
    grid_.watch->state.add({kind, place.file, place.line, std::move(message)});
  }

 private:
  static uint8_t bit(FindingKind kind) { return 1 << static_cast<int>(kind); }

  const Grid& grid_;
  std::vector<uint8_t> reported_;
};

}  // namespace kerndock::ptx
