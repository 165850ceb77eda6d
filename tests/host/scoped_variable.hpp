#pragma once

#include <cstdlib>
#include <optional>
#include <string>

#include "platform/system.hpp"

namespace kerndock::test {

/// Sets an environment variable of this process for as long as it lives. Kerndock takes an empty
/// variable as unset.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const std::string& value)
      : name_(name), before_(platform::environment(name)) {
    setenv(name, value.c_str(), 1);
  }
  ~ScopedVariable() {
    if (before_) {
      setenv(name_, before_->c_str(), 1);
    } else {
      unsetenv(name_);
    }
  }
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace kerndock::test
