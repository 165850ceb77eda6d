#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "platform/pages.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::platform {

size_t core_count() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::thread::hardware_concurrency();  // more cores than a cpu_set_t holds
}

size_t physical_memory() { return static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize(); }

void UnmapPages::operator()(std::byte* address) const { munmap(address, bytes); }

Pages allocate_pages(size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  void* address = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (address == MAP_FAILED) return {};
  madvise(address, bytes, MADV_HUGEPAGE);  // a hint: 512 times fewer faults on large arrays
  return {static_cast<std::byte*>(address), UnmapPages{bytes}};
}

}  // namespace kerndock::platform
