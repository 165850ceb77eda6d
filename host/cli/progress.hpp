#pragma once

#include <chrono>
#include <string_view>

namespace kerndock::cli {

/// A progress bar on standard error. It appears only on a terminal, and after half a second.
class ProgressBar {
 public:
  ProgressBar();

  bool is_shown() const { return on_terminal_; }
  void show(double fraction, std::string_view activity);
  /// Erases the bar, which must happen before anything else is printed.
  void clear();

 private:
  bool on_terminal_;
  bool drawn_ = false;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace kerndock::cli
