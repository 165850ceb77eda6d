#pragma once

#include <csignal>
#include <tuple>

namespace kerndock::test {

/// Ignores SIGCHLD while it lives, as many servers do. The system then discards each child's
/// status.
class IgnoredChildren {
 public:
  IgnoredChildren() = default;
  IgnoredChildren(const IgnoredChildren&) = delete;
  IgnoredChildren& operator=(const IgnoredChildren&) = delete;
  ~IgnoredChildren() { std::ignore = std::signal(SIGCHLD, earlier_); }

 private:
  void (*earlier_)(int) = std::signal(SIGCHLD, SIG_IGN);
};

}  // namespace kerndock::test
