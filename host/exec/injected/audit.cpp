// The functions that the system's loader calls in a library of LD_AUDIT; see rtld-audit(7).

#include <link.h>

#include <cstring>

#include "cuda_api/divert.hpp"
#include "exec/injected/gateway.hpp"

namespace {

kerndock::exec::PathText driver_stand_in;

/// Whether a name or a path is that of the driver, such as libcuda.so.1 or libcuda.so.580.65.
bool names_the_driver(const char* name) {
  const char* slash = std::strrchr(name, '/');
  const std::string_view file = slash != nullptr ? slash + 1 : name;
  return file == "libcuda.so" || file.starts_with("libcuda.so.");
}

}  // namespace

#pragma GCC visibility push(default)
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved

extern "C" unsigned la_version(unsigned offered) {
  driver_stand_in = kerndock::exec::neighbour_path("libcuda.so.1");
  return offered < LAV_CURRENT ? offered : LAV_CURRENT;
}

extern "C" char* la_objsearch(const char* name, uintptr_t* /*cookie*/, unsigned /*flag*/) {
  return const_cast<char*>(names_the_driver(name) ? driver_stand_in.data() : name);
}

extern "C" unsigned la_objopen(link_map* file, Lmid_t /*space*/, uintptr_t* /*cookie*/) {
  const char* path = *file->l_name != '\0' ? file->l_name : "/proc/self/exe";
  const kerndock::platform::FunctionTable functions({path, file->l_addr, file->l_ld});
  kerndock::cuda_api::divert_runtime(functions, kerndock::exec::select_in_emulator);
  kerndock::cuda_api::divert_nvrtc(functions);
  return 0;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility pop
