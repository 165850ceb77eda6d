#pragma once

#include <cerrno>
#include <string>
#include <system_error>

namespace kerndock::platform {

inline std::string last_error() { return std::generic_category().message(errno); }

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(Call call) {
  for (;;) {
    const auto result = call();
    if (result != -1 || errno != EINTR) return result;
  }
}

}  // namespace kerndock::platform
