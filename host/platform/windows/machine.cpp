#include <algorithm>
#include <bit>

#include "platform/pages.hpp"
#include "platform/thread_pool.hpp"
#include "platform/windows/win32.hpp"

namespace kerndock::platform {

size_t core_count() {
  DWORD_PTR allowed = 0;
  DWORD_PTR all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
  // A mask covers only one group of at most 64.
  return allowed != all ? std::popcount(allowed) : GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

size_t physical_memory() {
  MEMORYSTATUSEX memory{sizeof memory};
  GlobalMemoryStatusEx(&memory);
  return memory.ullTotalPhys;
}

void UnmapPages::operator()(std::byte* address) const {
  MEMORY_BASIC_INFORMATION region{};
  VirtualQuery(address, &region, sizeof region);
  if (region.Type == MEM_MAPPED) {
    UnmapViewOfFile(address);
  } else {
    VirtualFree(address, 0, MEM_RELEASE);
  }
}

Pages allocate_pages(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  void* address = VirtualAlloc(nullptr, bytes, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  return {static_cast<std::byte*>(address), UnmapPages{bytes}};
}

}  // namespace kerndock::platform
