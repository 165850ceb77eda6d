#pragma once

#include <cstddef>
#include <memory>

namespace kerndock::platform {

/// The deleter of Pages.
struct UnmapPages {
  size_t bytes = 0;
  void operator()(std::byte* address) const;
};

/// Page-aligned memory straight from the system.
using Pages = std::unique_ptr<std::byte[], UnmapPages>;

/// Allocates zeroed memory that costs nothing until it is touched. Returns null if the system
/// refuses.
Pages allocate_pages(size_t bytes);

/// Returns the size of the machine's memory, in bytes.
size_t physical_memory();

}  // namespace kerndock::platform
