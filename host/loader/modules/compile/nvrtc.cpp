#include <array>
#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compiler.hpp"
#include "platform/narrow_name.hpp"
#include "platform/shared_library.hpp"

namespace kerndock::loader {
namespace {

struct BuiltInHeader {
  const char* name;
  const char* text;
};

constexpr const char* integer_header = R"(#pragma once
#include <cuda/std/cstdint>
namespace std { using ::int8_t, ::int16_t, ::int32_t, ::int64_t, ::intptr_t, ::size_t,
                      ::uint8_t, ::uint16_t, ::uint32_t, ::uint64_t, ::uintptr_t; }
)";

constexpr const char* math_header = R"(#pragma once
#define M_E 2.7182818284590452354
#define M_PI 3.14159265358979323846
#define M_SQRT2 1.41421356237309504880
#ifndef INFINITY
constexpr float INFINITY = __builtin_bit_cast(float, 0x7f800000U);  // not macros: CUB's headers define those
constexpr float NAN = __builtin_bit_cast(float, 0x7fc00000U);
#endif
)";

constexpr const char* float_header = R"(#pragma once
#define FLT_MAX 0x1.fffffep127F
#define FLT_MIN 0x1p-126F
#define FLT_EPSILON 0x1p-23F
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_MIN 0x1p-1022
#define DBL_EPSILON 0x1p-52
)";

/// The system headers that kernels commonly include, for NVRTC, which has none. Most of what they
/// declare is built into it. A source that needs more fails to compile, and goes to nvcc.
constexpr std::array<BuiltInHeader, 17> nvrtc_headers{{
    {"cstdint", integer_header},
    {"stdint.h", integer_header},
    {"cmath", math_header},
    {"math.h", math_header},
    {"cfloat", float_header},
    {"float.h", float_header},
    {"climits", "#include <cuda/std/climits>\n"},
    {"limits.h", "#include <cuda/std/climits>\n"},
    {"cstddef", ""},
    {"stddef.h", ""},
    {"cstdio", ""},
    {"stdio.h", ""},
    {"cassert", ""},
    {"assert.h", ""},
    {"cuda.h", ""},
    {"cuda_runtime.h", ""},
    {"device_launch_parameters.h", ""},
}};

// These two statuses are about the source and its options. Any other is a fault of NVRTC's own.
constexpr int nvrtc_invalid_option = 5;
constexpr int nvrtc_compilation_error = 6;

/// The NVRTC library. Its functions are called by name, so that building Kerndock needs no NVRTC.
/// Each of them returns zero for success.
class Nvrtc {
 public:
  explicit Nvrtc(const std::filesystem::path& file) : library_(file) {
    call("nvrtcVersion", &version_.first, &version_.second);
    load_builtins(file);
  }
  ~Nvrtc() { library_.keep_forever(); }  // it takes long to load, and finds its own parts by name
  Nvrtc(const Nvrtc&) = delete;
  Nvrtc& operator=(const Nvrtc&) = delete;

  std::pair<int, int> version() const { return version_; }

  template <class... Args>
  int call(const std::string& function, Args... args) const {
    void* address = library_.find(function.c_str());
    if (address == nullptr) throw plugin_error("it lacks {}", function);
    return reinterpret_cast<int (*)(Args...)>(address)(args...);
  }

  std::vector<int> capabilities() const {
    int count = 0;
    call("nvrtcGetNumSupportedArchs", &count);
    std::vector<int> known(count);
    call("nvrtcGetSupportedArchs", known.data());
    return known;
  }

  /// Fetches a result of the compilation. `part` is "PTX", "CUBIN" or "ProgramLog".
  std::string get(void* program, const std::string& part) const {
    size_t size = 0;
    call("nvrtcGet" + part + "Size", program, &size);
    std::string bytes(size, '\0');
    if (size > 0) call("nvrtcGet" + part, program, bytes.data());
    return bytes;
  }

 private:
  /// NVRTC opens its builtins library by name, and the system does not look for it in the toolkit.
  /// A library that is already loaded under that name is found without a search.
  void load_builtins(const std::filesystem::path& file) const {
    const auto [major, minor] = version_;
    const std::string name = platform::is_windows
                                 ? fmt::format("nvrtc-builtins64_{}{}.dll", major, minor)
                                 : fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    std::error_code ignored;
    for (const std::filesystem::path& place : {file, canonical(file, ignored)}) {
      const std::filesystem::path builtins = place.parent_path() / name;
      if (!exists(builtins, ignored)) continue;
      return at(name, [&] { platform::SharedLibrary(builtins).keep_forever(); });
    }
  }

  platform::SharedLibrary library_;
  std::pair<int, int> version_;
};

Compiled compile(const Nvrtc& nvrtc, const TranslationUnit& unit,
                 const std::vector<std::string>& options) {
  std::vector<const char*> names;
  std::vector<const char*> texts;
  for (const BuiltInHeader& header : nvrtc_headers) {
    names.push_back(header.name);
    texts.push_back(header.text);
  }
  // NVRTC looks for a name in quotes beside the program, before it looks anywhere else.
  const std::string place = platform::narrow_name(unit.include_dirs.at(0)) + "/kerndock_module.cu";
  void* program = nullptr;
  if (nvrtc.call("nvrtcCreateProgram", &program, unit.text.c_str(), place.c_str(),
                 static_cast<int>(names.size()), texts.data(), names.data()) != 0) {
    throw plugin_error("it does not start");
  }
  const auto destroy = [&](void* made) { nvrtc.call("nvrtcDestroyProgram", &made); };
  const std::unique_ptr<void, decltype(destroy)> owner(program, destroy);

  std::vector<const char*> words;
  words.reserve(options.size() + 1);
  for (const std::string& option : options) words.push_back(option.c_str());
  // NVRTC's cache would start the driver in every process that compiles, and ours holds the same.
  if (nvrtc.version() >= std::pair(12, 9)) words.push_back("--no-cache");
  const int status =
      nvrtc.call("nvrtcCompileProgram", program, static_cast<int>(words.size()), words.data());
  const auto text = [&](const char* part) {
    const std::string bytes = nvrtc.get(program, part);
    return bytes.substr(0, bytes.find('\0'));
  };
  Compiled compiled{"nvrtc", text("ProgramLog")};
  if (status == nvrtc_invalid_option || status == nvrtc_compilation_error) return compiled;
  if (status != 0) {
    throw plugin_error("it failed with status {}: {}", status, trim_space(compiled.log));
  }
  compiled.ptx = text("PTX");
  if (unit.target.machine_code) compiled.cubin = nvrtc.get(program, "CUBIN");
  return compiled;
}

/// Whether an option concerns only host code, of which NVRTC has none.
bool is_for_host_code(const std::string& option) {
  const bool is_optimisation_level = option.starts_with("-O") && option.size() == 3;
  return is_optimisation_level || option.ends_with("expt-relaxed-constexpr");
}

std::vector<std::string> nvrtc_options(const Toolkit& toolkit, const TranslationUnit& unit) {
  std::vector<std::string> options = unit.flags.others;
  std::erase_if(options, is_for_host_code);
  for (const auto& [name, value] : unit.flags.macros)
    options.push_back(value ? fmt::format("-D{}={}", name, *value) : "-U" + name);
  for (const auto& [option, path] : unit.flags.paths) {
    // NVRTC refuses those that need a host compiler, and so the source goes to nvcc.
    if (option != "-isystem") options.push_back(option + "=" + platform::narrow_name(path));
  }
  for (const auto& folders :
       {unit.include_dirs, unit.flags.paths_of({"-isystem"}), toolkit.include_dirs}) {
    for (const std::filesystem::path& folder : folders)
      options.push_back("-I" + platform::narrow_name(folder));
  }
  return options;
}

}  // namespace

std::map<std::string, std::string_view> nvrtc_header_texts() {
  std::map<std::string, std::string_view> texts;
  for (const auto& [name, text] : nvrtc_headers) texts[name] = text;
  return texts;
}

Compiled compile_with_nvrtc(const Toolkit& toolkit, const TranslationUnit& given) {
  try {
    const Nvrtc nvrtc(*toolkit.nvrtc);
    const TranslationUnit unit =
        given.target.machine_code ? within_capabilities(given, nvrtc.capabilities()) : given;
    return compile(nvrtc, unit, nvrtc_options(toolkit, unit));
  } catch (const Error& error) {
    return {.compiler = "nvrtc",
            .log = fmt::format("cannot use {}: {}", toolkit.nvrtc->string(), error.what()),
            .is_compiler_broken = true};
  }
}

}  // namespace kerndock::loader
