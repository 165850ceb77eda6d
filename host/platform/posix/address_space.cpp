#include "platform/address_space.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <tuple>

namespace kerndock::platform {
namespace {

constexpr int reserving = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

}  // namespace

Pages reserve_addresses(size_t bytes) {
  void* address = mmap(nullptr, bytes, PROT_NONE, reserving, -1, 0);
  if (address == MAP_FAILED) return {};
  return {static_cast<std::byte*>(address), UnmapPages{bytes}};
}

Handle make_unmapped_memory(size_t bytes) {
  Handle memory(memfd_create("kerndock", MFD_CLOEXEC));
  if (!memory || ftruncate(memory.get(), static_cast<off_t>(bytes)) != 0) return {};
  return memory;
}

bool map_memory(const Handle& memory, std::byte* address, size_t bytes) {
  return mmap(address, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, memory.get(), 0) !=
         MAP_FAILED;
}

void unmap_memory(std::byte* address, size_t bytes) {
  std::ignore = mmap(address, bytes, PROT_NONE, reserving | MAP_FIXED, -1, 0);
}

std::filesystem::path file_of_code(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

void call_in_forked_child(void (*function)()) { pthread_atfork(nullptr, nullptr, function); }

unsigned fork_generation() {
  static unsigned generation = 0;
  [[maybe_unused]] static const int counts = pthread_atfork(nullptr, nullptr, [] { ++generation; });
  return generation;
}

}  // namespace kerndock::platform
