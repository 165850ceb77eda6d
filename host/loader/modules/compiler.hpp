#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "loader/modules/compile/flags.hpp"
#include "loader/toolkit.hpp"

namespace kerndock::loader {

/// The options of a module as the job gives them, with its vars filled in.
struct CompileOptions {
  std::map<std::string, std::string> defines;
  std::vector<std::filesystem::path> include_dirs;
  std::vector<std::string> options;
  /// The names of the defines that are tuned, which the source must not redefine.
  std::set<std::string> tuned;

  auto operator<=>(const CompileOptions&) const = default;
};

/// The device for which a module is compiled.
struct CompileTarget {
  int capability = 0;
  bool machine_code = false;  // emu needs only the PTX
  int driver_version = 0;     // as in device::Info; zero for emu
};

/// One text to compile, with all that the compiler needs to know.
struct TranslationUnit {
  std::string text;
  /// The first is the source's own folder, in which a name in quotes is looked for before any
  /// other.
  std::vector<std::filesystem::path> include_dirs;
  /// The job's options, completed by add_default_flags().
  CompilerFlags flags;
  CompileTarget target;
};

/// What a compiler has made of a translation unit.
struct Compiled {
  std::string compiler;
  std::string log;
  std::string ptx;  // empty if the compiler failed
  std::string cubin;
  /// The compiler failed for a reason other than the source or its options, which `log` gives.
  bool is_compiler_broken = false;
  /// The headers that nvcc has read. NVRTC cannot tell.
  std::vector<std::filesystem::path> headers;
};

/// NVRTC needs a fraction of nvcc's time, but it accepts no host code and few system headers.
Compiled compile_with_nvrtc(const Toolkit& toolkit, const TranslationUnit& given);

/// Returns the texts of the few system headers that NVRTC is given, by name.
std::map<std::string, std::string_view> nvrtc_header_texts();

/// Runs nvcc in a new folder within `scratch`, or within /tmp if a shell would misread that name.
Compiled compile_with_nvcc(const Toolkit& toolkit, const TranslationUnit& given,
                           const std::filesystem::path& scratch);

/// Changes a unit for a GPU that is not among `known`, the capabilities that a compiler supports,
/// to PTX for the newest one before it. The driver then compiles that for the GPU.
TranslationUnit within_capabilities(TranslationUnit unit, std::vector<int> known);

/// Adds the target, the C++ standard and line information, where `flags` have none.
void add_default_flags(CompilerFlags& flags, CompileTarget target);

}  // namespace kerndock::loader
