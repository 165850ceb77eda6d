#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace kerndock::ptx {

/// Gives the value of up to 8 bytes of a kernel's memory.
using ReadMemory = std::function<uint64_t(uint64_t address, uint32_t bytes)>;

/// The null-terminated text at an address.
std::string read_text(const ReadMemory& read, uint64_t address);

struct Printed {
  std::string text;
  uint32_t arguments = 0;
};

/// What `printf` prints for a format, given the address of its packed arguments.
Printed format_print(const ReadMemory& read, uint64_t format, uint64_t arguments);

}  // namespace kerndock::ptx
