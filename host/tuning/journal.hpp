#pragma once

#include <chrono>
#include <map>

#include "protocol/measurements.hpp"
#include "store/tunings.hpp"

namespace kerndock::tuning {

/// Keeps the trials of a tuning in a file while it runs, so that an interrupted tuning can resume.
/// The file lies beside the one in which the result will be stored.
class Journal {
 public:
  /// Loads the trials that an earlier run with the same `job` left behind. `job` is any text that
  /// tells jobs apart. It throws if the file cannot be written.
  Journal(const store::TuningKey& key, const std::string& job);

  size_t size() const { return trials_.size(); }
  /// Returns null if that configuration has not been tried.
  const protocol::Trial* find(size_t index) const;
  void add(const protocol::Trial& trial);
  void discard() const;

 private:
  void write();

  std::filesystem::path file_;
  std::string job_;
  std::map<size_t, protocol::Trial> trials_;
  std::chrono::steady_clock::time_point next_write_;
};

}  // namespace kerndock::tuning
