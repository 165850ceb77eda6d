#pragma once

#include <chrono>
#include <string_view>

namespace kerndock::cli {

/// A bar on standard error, if that is a terminal, for work that has lasted half a second.
class ProgressBar {
 public:
  ProgressBar();

  bool is_shown() const { return on_terminal_; }
  void show(double fraction, std::string_view activity);
  /// Before anything else is printed.
  void clear();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace kerndock::cli
