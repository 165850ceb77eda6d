#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/finding.hpp"

namespace kerndock::ptx {

/// Collects what is wrong with the launches that it is given to. Thread-safe.
/// Global memory counts as defined unless it is marked.
class Sanitizer {
 public:
  Sanitizer();
  ~Sanitizer();
  Sanitizer(const Sanitizer&) = delete;
  Sanitizer& operator=(const Sanitizer&) = delete;

  void mark_undefined(const void* address, size_t bytes);
  void mark_defined(const void* address, size_t bytes);

  /// Follows a copy: each byte at `to` becomes as defined as its source.
  void copy_state(const void* to, const void* from, size_t bytes);

  /// The offset from `address` of the first byte that nothing has written.
  std::optional<size_t> first_undefined(const void* address, size_t bytes) const;

  /// One for each kind and source line, and no more than `max_findings`.
  std::vector<Finding> findings() const;
  static constexpr size_t max_findings = 100;

  struct State;
  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

}  // namespace kerndock::ptx
