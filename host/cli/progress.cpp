#include "cli/progress.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "platform/system.hpp"

namespace kerndock::cli {
namespace {

constexpr size_t cells = 24;
constexpr size_t longest_activity = 44;  // so that the line fits 80 columns, and does not wrap

}  // namespace

ProgressBar::ProgressBar() : on_terminal_(platform::errors_go_to_terminal()) {}

void ProgressBar::show(double fraction, std::string_view activity) {
  if (!on_terminal_ || std::chrono::steady_clock::now() - start_ < std::chrono::milliseconds(500))
    return;
  std::string words(activity);
  std::ranges::replace_if(words, [](unsigned char letter) { return letter < ' '; }, ' ');
  fmt::print(stderr, "\r\x1b[K[{:<{}}] {:3.0f}% {:.{}}",
             std::string(static_cast<size_t>(fraction * cells), '#'), cells, 100 * fraction, words,
             longest_activity);
  drawn_ = true;
}

void ProgressBar::clear() {
  if (drawn_) fmt::print(stderr, "\r\x1b[K");
  drawn_ = false;
}

}  // namespace kerndock::cli
