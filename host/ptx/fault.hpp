#pragma once

#include <string>

#include "core/error.hpp"

namespace kerndock::ptx {

/// An error that a running kernel caused. On a GPU, each cause has an error code of its own.
class Fault : public Error {
 public:
  enum class Cause { trap, assertion, illegal_address, misaligned_address };

  Fault(Cause why, std::string source_file, int source_line, const std::string& message)
      : Error(ErrorKind::device, message),
        cause(why),
        file(std::move(source_file)),
        line(source_line) {}

  Cause cause;
  std::string file;
  int line;
};

}  // namespace kerndock::ptx
