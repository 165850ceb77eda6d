#pragma once

// Dynamic parallelism. CUDA lets a grid's children start as late as when the grid has ended, and
// emu always waits that long. It then runs them one at a time in the order of their launches, each
// with all its descendants, and the tail launches last. That keeps the order of every stream and
// event, so those need no state of their own.

#include <functional>
#include <map>
#include <mutex>
#include <vector>

#include "core/dim3.hpp"
#include "core/kernel_info.hpp"
#include "ptx/memory.hpp"

namespace kerndock::ptx {

/// A launch, a copy or a fill that a kernel has asked for.
struct Child {
  const KernelInfo* kernel = nullptr;  // null for a copy or a fill
  Dim3 grid;
  Dim3 block;
  size_t dynamic_shared = 0;
  std::vector<std::byte> arguments;
  std::function<void()> move_bytes;
  bool is_tail = false;
};

/// What the threads of one grid have asked of the device runtime.
struct ChildWork {
  /// Returns the kernel of the module that a function pointer stands for, or null.
  std::function<const KernelInfo*(uint64_t address)> kernel_at;

  std::mutex mutex;
  std::vector<Child> children;
  /// The buffers that threads write arguments into. They last as long as the grid, since the
  /// sanitizer would take a reused address for a race.
  std::vector<OwnedMemory> parameter_buffers;
  /// The launches that have been configured but not yet made, by their parameter buffers.
  std::map<uint64_t, Child> configured;
  /// The last error of each thread that has one, by its block and its number.
  std::map<std::pair<uint64_t, uint32_t>, uint32_t> last_errors;
};

}  // namespace kerndock::ptx
