#include "platform/shared_library.hpp"

#include <dlfcn.h>

#include "core/error.hpp"

namespace kerndock::platform {
namespace {

Error explain(const std::filesystem::path& file, std::string reason) {
  const std::string own_prefix = file.string() + ": ";
  const bool own = reason.starts_with(own_prefix);
  if (own) reason.erase(0, own_prefix.size());

  if (const size_t end = reason.find(": cannot open shared object"); !own && end != reason.npos) {
    return plugin_error(
        "it needs the library {}, which is missing; install that, put it beside this file, or add "
        "its folder to LD_LIBRARY_PATH",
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

}  // namespace

SharedLibrary::SharedLibrary(const std::filesystem::path& file)
    : handle_(dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL)) {
  if (!handle_) throw explain(file, dlerror());
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void SharedLibrary::keep_forever() { std::ignore = handle_.release(); }

bool SharedLibrary::is_loaded(const std::filesystem::path& file) {
  return std::unique_ptr<void, Close>(dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD)) != nullptr;
}

void SharedLibrary::Close::operator()(void* handle) const { dlclose(handle); }

}  // namespace kerndock::platform
