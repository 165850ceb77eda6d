#pragma once

#include <cstddef>
#include <memory>

namespace kerndock::platform {

struct UnmapPages {
  size_t bytes = 0;
  void operator()(std::byte* address) const;
};

/// Page-aligned memory straight from the system.
using Pages = std::unique_ptr<std::byte[], UnmapPages>;

/// Zeroed memory that costs nothing until it is touched. Null if the system refuses.
Pages allocate_pages(size_t bytes);

/// The machine's memory, in bytes.
size_t physical_memory();

}  // namespace kerndock::platform
