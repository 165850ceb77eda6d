#pragma once

#include <chrono>
#include <map>

#include "store/tunings.hpp"
#include "tuning/exchange/trial.hpp"

namespace kerndock::tuning {

/// The trials of a tuning that has not ended, kept beside where its result will be.
class Journal {
 public:
  /// Takes up the trials that were left by a run with the same `job`, which is any text that tells
  /// jobs apart. An error if nothing can be stored.
  Journal(const store::TuningKey& key, const std::string& job);

  size_t size() const { return trials_.size(); }
  /// Null if that configuration has not been tried.
  const Trial* find(size_t index) const;
  void add(const Trial& trial);
  void discard() const;

 private:
  void read();
  void write();

  std::filesystem::path file_;
  std::string job_;
  std::map<size_t, Trial> trials_;
  std::chrono::steady_clock::time_point next_write_;
};

}  // namespace kerndock::tuning
