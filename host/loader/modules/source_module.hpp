#pragma once

#include <set>

#include "core/observer.hpp"
#include "loader/modules/compiler.hpp"

namespace kerndock::loader {

struct ModuleRequest {
  std::filesystem::path file;
  CompileOptions compile;
  /// As C++ would name them.
  std::set<std::string> kernels;
  std::set<std::string> variables;
};

/// What the compiler made of a requested name.
struct Resolved {
  std::string mangled;
  std::string address_type;  // "void (*)(float*, int)"
};

struct SourceModule {
  Compiled compiled;
  bool cached = false;
  std::map<std::string, Resolved> names;
};

/// Through NVRTC or, where that cannot, nvcc. Templates among the kernels are instantiated.
SourceModule compile_module(const ModuleRequest& request, Target target,
                            const std::filesystem::path& scratch, const Observer& observer);

}  // namespace kerndock::loader
