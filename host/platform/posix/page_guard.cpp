#include "platform/page_guard.hpp"

#include <sys/mman.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

#include "platform/address_space.hpp"

namespace kerndock::platform {
namespace {

struct sigaction earlier_action{};

/// The signal comes from the faulting instruction itself, and the guarded pages never hold the C
/// library's own data. So a listener may take locks and allocate, as any called function may.
void on_bad_access(int signal, siginfo_t* details, void* context) {
  const int saved_errno = errno;
  const bool is_dealt_with = details->si_code == SEGV_ACCERR &&
                             BadAccessListener::tell_all(static_cast<std::byte*>(details->si_addr));
  errno = saved_errno;
  if (is_dealt_with) return;
  if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
    sigaction(signal, &earlier_action, nullptr);
    std::ignore = raise(signal);
  } else if ((earlier_action.sa_flags & SA_SIGINFO) != 0) {
    earlier_action.sa_sigaction(signal, details, context);
  } else {
    earlier_action.sa_handler(signal);
  }
}

}  // namespace

bool protect_pages(std::span<std::byte> pages, PageAccess access) {
  constexpr int protections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};
  return mprotect(pages.data(), pages.size(), protections[static_cast<size_t>(access)]) == 0;
}

void discard_pages(std::span<std::byte> pages) { unmap_memory(pages.data(), pages.size()); }

bool is_mapped(const void* address) {
  const uintptr_t page = reinterpret_cast<uintptr_t>(address) / page_bytes * page_bytes;
  unsigned char is_resident = 0;
  return mincore(reinterpret_cast<void*>(page), 1, &is_resident) == 0;
}

void install_bad_access_handler() {
  struct sigaction action{};
  action.sa_sigaction = on_bad_access;
  // A runtime such as .NET's needs its handler, which this one calls, to run on the spare stack.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &earlier_action);
}

}  // namespace kerndock::platform
