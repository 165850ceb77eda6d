#include "loader/modules/source_module.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/includes.hpp"
#include "loader/modules/probes.hpp"
#include "loader/modules/unknown_kernel.hpp"
#include "platform/input_file.hpp"
#include "platform/narrow_name.hpp"
#include "platform/system.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

constexpr size_t longest_log = 6000;
constexpr std::string_view tuned_prefix = "KERNDOCK_TUNED_";
constexpr std::string_view redefined_file = "redefined ";

/// Defines go into the text, where nothing splits or expands them as nvcc's command line would.
std::string preamble(const ModuleRequest& request) {
  std::string text;
  for (const auto& [name, value] : request.compile.defines) {
    if (name.empty() || (name + value).find_first_of("\r\n") != name.npos ||
        value.ends_with('\\')) {
      throw input_error("the define \"{}\" must have a name, and fit on one line", name);
    }
    if (request.compile.tuned.contains(name)) {
      text += fmt::format("#define {0} {1}{0}\n#define {1}{0} {2}\n", name, tuned_prefix, value);
    } else {
      text += fmt::format("#define {} {}\n", name, value);
    }
  }
  std::string file = fs::path(platform::narrow_name(request.file)).generic_string();
  std::ranges::replace_if(
      file, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; }, '_');
  return text + fmt::format("#line 1 \"{}\"\n", file);
}

/// A redefinition is only a warning, and would make every candidate the same. A tuned macro goes
/// through a second one, so after the source it follows a change of that unless it was redefined.
std::string redefinition_guards(const CompileOptions& options) {
  std::string text;
  for (const std::string& name : options.tuned) {
    text += fmt::format(
        "\n#undef {1}{0}\n#define {1}{0} 1234567\n#line 1 \"{2}{0}\"\n"
        "#if defined({0}) && {0} != 1234567\n#error\n#endif\n",
        name, tuned_prefix, redefined_file);
  }
  return text;
}

std::vector<fs::path> include_folders(const ModuleRequest& request) {
  std::vector<fs::path> folders{fs::absolute(request.file).parent_path()};
  for (const fs::path& folder : request.compile.include_dirs)
    folders.push_back(fs::absolute(folder));
  return folders;
}

std::string_view source_text(std::string_view bytes) {
  if (bytes.find('\0') != bytes.npos)
    throw plugin_error("it is UTF-16 or binary data; save it as UTF-8");
  return bytes.starts_with("\xef\xbb\xbf") ? bytes.substr(3) : bytes;
}

class Build {
 public:
  Build(const ModuleRequest& request, Target target, const Workplace& place,
        const Observer& observer)
      : request_(request), place_(place), observer_(observer), unit_{.target = target} {
    unit_.include_dirs = include_folders(request);
    unit_.options = request.compile.options;
    sources_ = read_sources(request.file, unit_.include_dirs, observer);
    source_ = preamble(request) +
              std::string(source_text(sources_.files.at(fs::weakly_canonical(request.file))));
  }

  SourceModule run() {
    const std::vector<std::string> names = probed_names(request_);
    unit_.text = source_ + probe_source(names) + redefinition_guards(request_.compile);
    const std::string key = cache_key();
    SourceModule module;
    for (const storage::Cache& cache : caches()) {
      if (const auto fields = cache.find(key); fields && fields->size() == 3) {
        module = {{(*fields)[0], {}, (*fields)[1], (*fields)[2]}, true};
      }
    }
    if (!module.cached) {
      module.compiled = compile();
      if (module.compiled.ptx.empty()) throw explain(module.compiled, names);
      keep(key, module.compiled);
    }
    module.names = read_probes(module.compiled.ptx, names);
    return module;
  }

 private:
  /// An option may bring in files that read_sources cannot see.
  bool is_cacheable() const {
    return sources_.complete && std::ranges::none_of(unit_.options, [](const std::string& option) {
             return option.starts_with("-I") || option.find("include") != option.npos;
           });
  }

  std::vector<storage::Cache> caches() const {
    std::vector<storage::Cache> all;
    if (is_cacheable() && !is_nvrtc_broken_) all.emplace_back(storage::cache_folder("modules"));
    if (place_.private_cache) all.emplace_back(place_.private_cache);
    return all;
  }

  std::string cache_key() const {
    std::vector<std::string> parts = full_options(unit_);
    parts.insert(parts.end(), {KERNDOCK_VERSION, unit_.text, fs::current_path().string()});
    for (const fs::path& folder : unit_.include_dirs) parts.push_back(folder.string());
    for (const auto& [file, text] : sources_.files)
      parts.insert(parts.end(), {file.string(), text});
    for (const auto& compiler : {toolkit_.nvrtc, toolkit_.nvcc}) {
      const auto stamp = compiler ? platform::stamp_of(*compiler) : std::nullopt;
      parts.push_back(
          stamp ? fmt::format("{} {} {}", compiler->string(), stamp->size, stamp->changed_ns) : "");
    }
    for (const char* variable :
         {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CPATH"}) {
      parts.push_back(platform::environment(variable).value_or(""));
    }
    return join(parts, std::string_view("\0", 1));
  }

  Compiled compile() {
    if (!toolkit_.nvrtc && !toolkit_.nvcc) {
      throw plugin_error(
          "compiling it needs the CUDA toolkit; put nvcc on PATH or set CUDA_PATH, or give a .ptx "
          "file");
    }
    Compiled compiled;
    if (toolkit_.nvrtc) compiled = compile_with_nvrtc(toolkit_, unit_);
    if (toolkit_.nvcc && !toolkit_.nvrtc) {
      observer_.log(LogLevel::warning,
                    fmt::format("the toolkit of {} has no NVRTC; install it, and modules compile "
                                "several times faster than with nvcc",
                                toolkit_.nvcc->string()));
    } else if (toolkit_.nvcc && compiled.is_compiler_broken) {
      is_nvrtc_broken_ = true;
      observer_.log(LogLevel::warning,
                    fmt::format("NVRTC does not work, so the slower nvcc compiles {}; reinstall "
                                "the CUDA toolkit: {}",
                                request_.file.string(), compiled.log));
    }
    if (compiled.ptx.empty() && toolkit_.nvcc && (request_.may_use_nvcc || !toolkit_.nvrtc)) {
      observer_.log(LogLevel::debug,
                    fmt::format("{} goes to nvcc: {}", request_.file.string(), compiled.log));
      compiled = compile_with_nvcc(toolkit_, unit_, place_.scratch);
    }
    boost::trim(compiled.log, std::locale::classic());
    if (compiled.log.size() > longest_log)
      compiled.log = compiled.log.substr(0, longest_log) + "\n...";
    return compiled;
  }

  void keep(const std::string& key, const Compiled& compiled) const {
    if (!compiled.log.empty()) observer_.log(LogLevel::info, compiled.log);
    // A header saved while the compiler ran must not have its old text's key.
    if (read_sources(request_.file, unit_.include_dirs, {}) != sources_) return;
    for (const storage::Cache& cache : caches()) {
      try {
        return cache.keep(key, {compiled.compiler, compiled.ptx, compiled.cubin});
      } catch (const Error& error) {
        observer_.log(LogLevel::warning, fmt::format("the module is not cached: {}", error.what()));
      }
    }
  }

  /// If the source compiles alone, a name in the job is at fault.
  Error explain(const Compiled& failed, const std::vector<std::string>& names) {
    for (const std::string& name : request_.compile.tuned) {
      if (failed.log.find(fmt::format("{}{}(", redefined_file, name)) == failed.log.npos &&
          failed.log.find(fmt::format("{}{}:", redefined_file, name)) == failed.log.npos) {
        continue;
      }
      return plugin_error(
          "it redefines {0}, which is tuned; put that #define between #ifndef {0} and #endif",
          name);
    }
    const std::string marker = fmt::format("{}(", probe_file);
    const size_t found = failed.log.find(marker);
    if (found != marker.npos) {
      unit_.text = source_;
      const Compiled alone = compile();
      if (alone.ptx.empty())
        return plugin_error("{} cannot compile it:\n{}", alone.compiler, alone.log);
      const size_t line = std::strtoul(&failed.log[found + marker.size()], nullptr, 10);
      if (line >= 1 && line <= names.size()) {
        const std::string& name = names[line - 1];
        refuse_unknown(name, request_.kernels.contains(name), alone.ptx, sources_);
      }
    }
    return plugin_error("{} cannot compile it:\n{}", failed.compiler, failed.log);
  }

  const ModuleRequest& request_;
  const Workplace& place_;
  const Observer& observer_;
  Toolkit toolkit_ = find_toolkit();
  Unit unit_;
  Sources sources_;
  std::string source_;
  /// What nvcc compiles in its place stays out of the cache, so that a repair takes effect.
  bool is_nvrtc_broken_ = false;
};

}  // namespace

SourceModule compile_module(const ModuleRequest& request, Target target, const Workplace& place,
                            const Observer& observer) {
  return Build(request, target, place, observer).run();
}

bool is_source(const std::filesystem::path& file) {
  const std::string extension = to_lower(file.extension().string());
  if (extension == ".cu" || extension == ".cuh") return true;
  if (extension == ".ptx" || extension == ".cubin" || extension == ".fatbin") return false;
  throw input_error("a module is a .cu, .cuh, .ptx, .cubin or .fatbin file");
}

std::string module_digest(const ModuleRequest& request) {
  if (!platform::stamp_of(request.file)) throw plugin_error("there is no such file");
  if (!is_source(request.file)) return storage::digest(platform::read_file(request.file));
  std::vector<std::string> digests;
  for (const auto& [file, text] : read_sources(request.file, include_folders(request), {}).files) {
    digests.push_back(storage::digest(text));
  }
  std::ranges::sort(digests);
  return storage::digest(join(digests));
}

}  // namespace kerndock::loader
