#include "exec/injected/gateway.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

namespace kerndock::exec {
namespace {

std::atomic<platform::SelectFunction> emulator_select;

/// An audit library has a C library of its own. The emulator must share the program's, for its
/// threads and its standard output, so it is loaded into the program's namespace.
platform::SelectFunction load_emulator() {
  void* library = dlmopen(LM_ID_BASE, neighbour_path("emulator.so").data(), RTLD_NOW | RTLD_LOCAL);
  void* select = library != nullptr ? dlsym(library, "kerndock_select") : nullptr;
  if (select == nullptr) {
    dprintf(STDERR_FILENO, "kerndock: cannot load emu into this program: %s\n", dlerror());
    _exit(3);
  }
  return reinterpret_cast<platform::SelectFunction>(select);
}

}  // namespace

PathText neighbour_path(const char* name) {
  Dl_info own{};
  dladdr(reinterpret_cast<void*>(&load_emulator), &own);
  const char* slash = std::strrchr(own.dli_fname, '/');
  const int folder_length = slash != nullptr ? static_cast<int>(slash + 1 - own.dli_fname) : 0;
  PathText path{};
  std::snprintf(path.data(), path.size(), "%.*s%s", folder_length, own.dli_fname, name);
  return path;
}

void* select_in_emulator(platform::Diversion* diversion) {
  if (emulator_select == nullptr) emulator_select = load_emulator();
  return emulator_select.load()(diversion);
}

}  // namespace kerndock::exec
