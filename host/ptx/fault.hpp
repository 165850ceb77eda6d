#pragma once

#include <string>

#include "core/error.hpp"
#include "core/finding.hpp"

namespace kerndock::ptx {

/// An error that a running kernel caused. On a GPU, each cause has an error code of its own.
class Fault : public Error {
 public:
  enum class Cause { trap, assertion, illegal_instruction, illegal_address, misaligned_address };

  Fault(Cause why, std::string source_file, int source_line, const std::string& message)
      : Error(ErrorKind::device, message),
        cause(why),
        file(std::move(source_file)),
        line(source_line),
        finding_kind(why == Cause::misaligned_address ? FindingKind::misaligned
                                                      : FindingKind::out_of_bounds) {}

  bool is_bad_access() const {
    return cause == Cause::illegal_address || cause == Cause::misaligned_address;
  }

  /// Returns the message without the file and the line that it may start with.
  std::string problem() const {
    const std::string text = what();
    const std::string place = fmt::format("{}:{}: ", file, line);
    return text.starts_with(place) ? text.substr(place.size()) : text;
  }

  Cause cause;
  std::string file;
  int line;
  /// What the sanitizer would call an illegal or a misaligned address.
  FindingKind finding_kind;
};

}  // namespace kerndock::ptx
