#pragma once

#include <mutex>
#include <vector>

#include "ptx/code/program.hpp"
#include "ptx/module.hpp"
#include "ptx/run/heap.hpp"
#include "ptx/run/observer.hpp"

namespace kerndock::ptx {

/// What the blocks of one launch share.
struct Grid {
  const Program& program;
  const Launch& launch;
  Memory& memory;
  Heap& heap;
  std::vector<WarpStorage> arguments;
  OwnedMemory workspace;               // where cooperative groups keep the grid's barrier
  LaunchObserver* observer = nullptr;  // may be null
  std::mutex print_mutex;
  std::mutex wide_access_mutex;  // makes a 16-byte volatile or atomic access indivisible
};

/// Runs every block, starting them in order. Of several faults it throws the first block's.
void run_grid(Grid& grid, platform::ThreadPool& pool);

}  // namespace kerndock::ptx
