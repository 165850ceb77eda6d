#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "platform/handle.hpp"
#include "platform/process.hpp"

namespace kerndock::platform {

/// The two ends of a pipe. No process inherits either end unless it is handed over.
struct Pipe {
  Handle read;
  Handle write;
};

Pipe make_pipe();

/// Returns how many bytes were read, which is zero at the end of the pipe. Returns nullopt if the
/// deadline came first.
std::optional<size_t> read_some(const Handle& pipe, std::span<char> to, Deadline deadline);

/// Writes all the bytes. It is no error if the reader has gone.
void write_all(const Handle& pipe, std::string_view bytes);

/// Returns the time that is left, but no more than the system can wait for in one call.
inline int milliseconds_until(Deadline deadline) {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  return static_cast<int>(std::clamp<int64_t>(left.count(), 0, INT32_MAX));
}

}  // namespace kerndock::platform
