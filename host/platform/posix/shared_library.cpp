#include "platform/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <mutex>

#include "core/error.hpp"

namespace kerndock::platform {
namespace {

Error explain(const std::filesystem::path& file, std::string reason) {
  const std::string own_prefix = file.string() + ": ";
  const bool own = reason.starts_with(own_prefix);
  if (own) reason.erase(0, own_prefix.size());

  if (const size_t end = reason.find(": cannot open shared object"); !own && end != reason.npos) {
    return plugin_error(
        "it needs the library {}, which is missing; install that, add its folder to "
        "LD_LIBRARY_PATH, or put it beside this file (linked with -soname)",
        reason.substr(0, end));
  }
  if (reason.starts_with("undefined symbol")) {
    return plugin_error("{}; link it with the library that defines that symbol", reason);
  }
  if (reason.starts_with("failed to map segment")) {
    return plugin_error("{}; if {} is mounted noexec, set TMPDIR to a folder that is not", reason,
                        file.parent_path().string());
  }
  if (reason.find("version `") != reason.npos) {
    return plugin_error("it was built for newer libraries than this system's ({}); rebuild it here",
                        reason);
  }
  return plugin_error("{}", reason);
}

/// ThreadSanitizer cannot see the system loader's lock, and would take a library that is mapped
/// where another thread closed one for a race. Other builds must not have this second lock: it
/// could deadlock with a caller that is itself being loaded.
std::unique_lock<std::recursive_mutex> loader_lock_for_sanitizer() {
#ifdef __SANITIZE_THREAD__
  static std::recursive_mutex mutex;
  return std::unique_lock(mutex);
#else
  return {};
#endif
}

/// An exception from a static constructor must end the process: unwinding out of the system's
/// loader would leave it locked. The pointer hides from the compiler that dlopen "never throws".
void* open_library(const char* file) noexcept {
  const auto lock = loader_lock_for_sanitizer();
  void* (*volatile open)(const char*, int) = dlopen;
  return open(file, RTLD_NOW | RTLD_LOCAL);
}

std::vector<const char*> needed_names(const LoadedFile& file) {
  const auto* const entries = static_cast<const Elf64_Dyn*>(file.dynamic_section);
  uintptr_t strings = 0;
  for (const Elf64_Dyn* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = entry->d_un.d_ptr;
  }
  if (strings < file.base) strings += file.base;  // Not every loader makes it an address.
  std::vector<const char*> names;
  for (const Elf64_Dyn* entry = entries; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED)
      names.push_back(reinterpret_cast<const char*>(strings + entry->d_un.d_val));
  }
  return names;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& file)
    : handle_(open_library(file.c_str())) {
  if (!handle_) throw explain(file, dlerror());
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

std::vector<LoadedFile> SharedLibrary::with_dependencies() const {
  std::vector<LoadedFile> files;
  const auto add = [&](void* handle) {
    link_map* map = nullptr;
    if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) != 0) return;
    if (std::ranges::count(files, map->l_ld, &LoadedFile::dynamic_section) > 0) return;
    files.push_back({map->l_name, map->l_addr, map->l_ld});
  };
  add(handle_.get());
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows meanwhile
  for (size_t index = 0; index < files.size(); ++index) {
    for (const char* name : needed_names(files[index])) {
      const std::unique_ptr<void, Close> needed(dlopen(name, RTLD_LAZY | RTLD_NOLOAD));
      if (needed) add(needed.get());
    }
  }
  return files;
}

void SharedLibrary::keep_forever() { std::ignore = handle_.release(); }

bool SharedLibrary::is_loaded(const std::filesystem::path& file) {
  return std::unique_ptr<void, Close>(dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD)) != nullptr;
}

void SharedLibrary::Close::operator()(void* handle) const {
  const auto lock = loader_lock_for_sanitizer();
  dlclose(handle);
}

}  // namespace kerndock::platform
