#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

// The readers of ELF and of PE files share these helpers.
namespace kerndock::platform {

/// A library's file, read with every bound checked.
class LibraryBytes {
 public:
  explicit LibraryBytes(std::string_view bytes) : bytes_(bytes) {}

  /// Returns `size` bytes from `offset` on. A file that ends before them is reported as truncated.
  std::string_view range(uint64_t offset, uint64_t size) const {
    if (offset > bytes_.size() || size > bytes_.size() - offset) {
      throw plugin_error("it is truncated: it ends after {}; let its build or copy finish",
                         plural(bytes_.size(), "byte"));
    }
    return bytes_.substr(offset, size);
  }

  /// Copies a range of `bytes` bytes into an array of T.
  template <class T>
  std::vector<T> array(uint64_t offset, uint64_t bytes) const {
    const std::string_view source = range(offset, bytes);
    std::vector<T> items(bytes / sizeof(T));
    source.copy(reinterpret_cast<char*>(items.data()), items.size() * sizeof(T));
    return items;
  }

  template <class T>
  T read(uint64_t offset) const {
    return array<T>(offset, sizeof(T))[0];
  }

 private:
  std::string_view bytes_;
};

inline Error damaged(std::string_view what) {
  return plugin_error("it is damaged or half-written ({}); build it again", what);
}

inline Error has_32_bits() {
  return plugin_error("it is a 32-bit library, and Kerndock is 64-bit; rebuild it for 64 bits");
}

inline Error wrong_machine(std::string_view built_for, std::string_view own) {
  return plugin_error("it was built for {}, and this machine is {}; rebuild it here", built_for,
                      own);
}

/// Returns the null-terminated text at `offset` in a table of names.
inline std::string text_at(std::string_view strings, uint64_t offset) {
  const size_t end = strings.find('\0', offset);
  if (end == strings.npos) throw damaged("a name outside the table of names");
  return std::string(strings.substr(offset, end - offset));
}

}  // namespace kerndock::platform
