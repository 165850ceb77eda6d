#pragma once

#include <set>
#include <span>

#include "core/observer.hpp"
#include "loader/modules/compiler.hpp"

namespace kerndock::loader {

struct ModuleRequest {
  std::filesystem::path file;
  CompileOptions compile;
  /// As C++ would name them.
  std::set<std::string> kernels;
  std::set<std::string> variables;
  /// nvcc takes seconds to repeat an error that NVRTC has found.
  bool may_use_nvcc = true;
};

struct Workplace {
  std::filesystem::path scratch;
  /// Holds what the user's cache cannot, for as long as the sources are known not to change.
  std::optional<std::filesystem::path> private_cache;
};

/// What the compiler made of a requested name.
struct Resolved {
  std::string mangled;
  std::string address_type;  // "void (*)(float*, int)"
};

struct SourceModule {
  Compiled compiled;
  /// A digest of the compiler's version, its options and environment, and every header that it may
  /// have read. No path goes into it, so it stays the same when a project moves.
  std::string inputs;
  bool cached = false;
  std::map<std::string, Resolved> names;
};

/// Through NVRTC or, where that cannot, nvcc. Templates among the kernels are instantiated.
SourceModule compile_module(const ModuleRequest& request, Target target, const Workplace& place,
                            const Observer& observer);

/// Whether the file is one to compile. A kind of file that is no module is an error.
bool is_source(const std::filesystem::path& file);

/// A digest of the contents of the modules' files and of the project's headers that any of them may
/// include, wherever they are. It needs nothing compiled. Tuning results are stored under it, so
/// the way in which it follows from those contents must not change.
std::string module_digest(std::span<const ModuleRequest> requests);
inline std::string module_digest(const ModuleRequest& request) {
  return module_digest(std::span(&request, 1));
}

}  // namespace kerndock::loader
