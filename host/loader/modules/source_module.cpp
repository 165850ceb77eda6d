#include "loader/modules/source_module.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compile/module_cache.hpp"
#include "loader/modules/kernel_names.hpp"
#include "platform/input_file.hpp"
#include "platform/narrow_name.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

constexpr size_t longest_log = 6000;
constexpr std::string_view tuned_prefix = "KERNDOCK_TUNED_";
constexpr std::string_view redefined_file = "redefined ";

/// Makes the lines before the source: the job's defines, and the file's name. In the text, nothing
/// splits or expands a define as nvcc's command line would.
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
  // PTX cannot hold these in a file's name, before which the compiler puts the working folder.
  const auto breaks_ptx = [](char letter) {
    return letter == '"' || letter == '\\' || letter == '\n' || letter == '\r';
  };
  const bool is_folder_plain =
      std::ranges::none_of(fs::current_path().generic_string(), breaks_ptx);
  const fs::path named = is_folder_plain ? request.file : fs::absolute(request.file);
  std::string file = fs::path(platform::narrow_name(named)).generic_string();
  std::ranges::replace_if(file, breaks_ptx, '_');
  return text + fmt::format("#line 1 \"{}\"\n", file);
}

/// Makes lines for the end of the text that fail if the source has redefined a tuned macro. That is
/// only a warning to the compiler, but it would make every candidate the same. The preamble defines
/// N as KERNDOCK_TUNED_N, so N follows a change of that macro unless it was redefined.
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

std::string source_text(const ModuleRequest& request) {
  const std::string bytes = request.text ? *request.text : platform::read_file(request.file);
  if (bytes.find('\0') != bytes.npos)
    throw plugin_error("it is UTF-16 or binary data; save it as UTF-8");
  return std::string(without_byte_order_mark(bytes));
}

/// Returns where the first line that reports an error starts in a compiler's log, or else 0.
size_t first_error_in(std::string_view log) {
  constexpr std::string_view signs[] = {" error:", " error #", " error  "};
  size_t start = 0;
  for (const std::string& line : split(log, '\n')) {
    const bool is_excerpt = line.starts_with(' ');  // of the source, which may hold any words
    const auto is_in_line = [&](std::string_view sign) { return line.find(sign) != line.npos; };
    if (!is_excerpt && std::ranges::any_of(signs, is_in_line)) return start;
    start += line.size() + 1;
  }
  return 0;
}

/// Cuts a long log. The warnings before the first error go first, so that they cannot hide it.
std::string shortened_log(std::string_view log) {
  log = trim_space(log);
  if (log.size() <= longest_log) return std::string(log);
  const size_t start = first_error_in(log);
  return fmt::format("{}{}{}", start > 0 ? "...\n" : "", log.substr(start, longest_log),
                     log.size() - start > longest_log ? "\n..." : "");
}

/// Digests the compiled files of a step's candidates, which may each have their own.
std::string images_digest(std::span<const ModuleRequest> requests) {
  std::set<fs::path> seen;
  std::string bytes;
  for (const ModuleRequest& request : requests) {
    if (seen.insert(request.file).second && platform::stamp_of(request.file))
      bytes += platform::read_file(request.file);
  }
  return store::digest(bytes);
}

/// Whether every file is as it was, and has not been written to meanwhile.
bool is_untouched(const FoundSources& before) {
  return std::ranges::all_of(before.dependencies, [](const Dependency& dependency) {
    const Dependency now = examine_file(dependency.path);
    return now.digest == dependency.digest && (now.digest.empty() || now.stamp == dependency.stamp);
  });
}

/// One call of compile_module().
class SourceCompiler {
 public:
  SourceCompiler(const ModuleRequest& request, CompileTarget target, const WorkFolders& folders,
                 const Observer& observer)
      : request_(request),
        folders_(folders),
        observer_(observer),
        toolkit_(find_toolkit(target.driver_version)),
        sources_(find_own_sources({&request, 1}, toolkit_, observer)),
        unit_{.include_dirs = include_folders(request), .target = target},
        source_(preamble(request) + source_text(request)) {
    if (sources_.uses_working_folder) unit_.include_dirs.push_back(fs::current_path());
    unit_.flags.add(request.compile.options, {});
    add_default_flags(unit_.flags, target);
  }

  SourceModule run() {
    const std::vector<std::string> names = probed_names(request_);
    std::vector<std::string> not_plain = names;
    const std::set<std::string> declared = declared_kernels(source_);
    std::erase_if(not_plain, [&](const std::string& name) {
      return request_.kernels.contains(name) && declared.contains(name.substr(name.rfind(':') + 1));
    });
    std::optional<SourceModule> module = build_with_plain_kernels(not_plain, declared);
    const auto is_resolved = [&](const std::string& name) { return module->names.contains(name); };
    if (module && std::ranges::all_of(names, is_resolved)) return *std::move(module);
    return build(names, "");
  }

  StructFields read_fields() {
    const std::vector<std::string> names = probed_names(request_);
    return StructFields(build(names, field_probe_source(names.size())).compiled.ptx);
  }

 private:
  /// Returns nullopt if the probes of extern "C" kernels do not compile.
  std::optional<SourceModule> build_with_plain_kernels(const std::vector<std::string>& names,
                                                       const std::set<std::string>& declared) {
    const bool has_c_linkage = source_.find("\"C\"") != source_.npos;
    try {
      SourceModule module = build(names, has_c_linkage ? c_probe_source(declared) : "");
      module.names.merge(read_plain_kernels(module.compiled.ptx));
      return module;
    } catch (const Error& error) {
      if (std::string_view(error.what()).find(c_probe_file) == std::string_view::npos) throw;
      return std::nullopt;
    }
  }

  /// Compiles the source with probes for `names` and with `more` text, or finds that in a cache.
  SourceModule build(const std::vector<std::string>& names, const std::string& more) {
    unit_.text = source_ + probe_source(names) + more + redefinition_guards(request_.compile);
    const std::string key = module_cache_key(unit_, sources_, toolkit_);
    std::optional<CachedModule> module = find_cached_module(store::Cache::of_modules(), key);
    if (!module && folders_.private_cache)
      module = find_cached_module(store::Cache(folders_.private_cache), key);
    const bool cached = module.has_value();
    if (!cached) module = compile_and_keep(key, names);
    report_dependencies(module->dependencies, toolkit_, observer_);
    auto resolved = read_probes(module->compiled.ptx, names);
    return {std::move(module->compiled), module->inputs, cached, std::move(resolved)};
  }

  std::set<std::string> kernels_declared_anywhere() const {
    std::set<std::string> names = declared_kernels(source_);
    for (const Dependency& file : sources_.dependencies) {
      if (!file.digest.empty()) names.merge(declared_kernels(platform::read_file(file.path)));
    }
    return names;
  }

  CachedModule compile_and_keep(const std::string& key, const std::vector<std::string>& names) {
    const auto start = std::chrono::system_clock::now();
    Compiled compiled = compile();
    if (compiled.ptx.empty()) throw explain(compiled, names);
    if (!compiled.log.empty()) observer_.log(LogLevel::info, compiled.log);

    FoundSources all = find_all_sources(request_, toolkit_, unit_, compiled);
    const bool has_changed =
        !is_unchanged_since(start, all) || module_cache_key(unit_, sources_, toolkit_) != key;
    if (has_changed) all.is_complete = false;
    std::string inputs = inputs_digest(unit_, compiled, all);
    CachedModule module{std::move(compiled), std::move(inputs), std::move(all.dependencies)};
    if (!has_changed) keep(key, module, all.is_complete && !is_nvrtc_broken_);
    return module;
  }

  /// Whether no dependency was saved while the compiler ran; if one was, the code may come from its
  /// old or its new text. A file that was not read beforehand is judged by its time of change.
  bool is_unchanged_since(std::chrono::system_clock::time_point start,
                          const FoundSources& all) const {
    return is_untouched(sources_) &&
           std::ranges::all_of(all.dependencies, [&](const Dependency& dependency) {
             return dependency.digest.empty() || dependency.is_older_than(start) ||
                    std::ranges::count(sources_.dependencies, dependency.stamp,
                                       &Dependency::stamp) > 0;
           });
  }

  void keep(const std::string& key, const CachedModule& module, bool suits_users_cache) const {
    std::vector<store::Cache> caches;
    if (suits_users_cache) caches.push_back(store::Cache::of_modules());
    if (folders_.private_cache) caches.emplace_back(folders_.private_cache);
    for (const store::Cache& cache : caches) {
      try {
        return keep_cached_module(cache, key, module);
      } catch (const Error& error) {
        observer_.log(LogLevel::warning, fmt::format("the module is not cached: {}", error.what()));
      }
    }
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
      compiled = compile_with_nvcc(toolkit_, unit_, folders_.scratch);
    }
    compiled.log = shortened_log(compiled.log);
    return compiled;
  }

  /// Makes the error for a failed compilation. If the source compiles without the probes, then a
  /// name in the job is at fault.
  Error explain(const Compiled& failed, const std::vector<std::string>& names) {
    for (const std::string& name : request_.compile.tuned) {
      // NVRTC writes "file(line)", and the host's preprocessor "file:line".
      const auto names_guard_before = [&](char sign) {
        return failed.log.find(fmt::format("{}{}{}", redefined_file, name, sign)) != name.npos;
      };
      if (!names_guard_before('(') && !names_guard_before(':')) continue;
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
        refuse_unknown(name, request_.kernels.contains(name), alone.ptx,
                       kernels_declared_anywhere());
      }
    }
    return plugin_error("{} cannot compile it:\n{}", failed.compiler, failed.log);
  }

  const ModuleRequest& request_;
  const WorkFolders& folders_;
  const Observer& observer_;
  Toolkit toolkit_;
  FoundSources sources_;
  TranslationUnit unit_;
  std::string source_;
  /// If NVRTC is broken, what nvcc compiles instead stays out of the user's cache, so that
  /// repairing NVRTC takes effect.
  bool is_nvrtc_broken_ = false;
};

}  // namespace

SourceModule compile_module(const ModuleRequest& request, CompileTarget target,
                            const WorkFolders& folders, const Observer& observer) {
  return SourceCompiler(request, target, folders, observer).run();
}

StructFields compile_struct_fields(const ModuleRequest& request, CompileTarget target,
                                   const WorkFolders& folders) {
  target.machine_code = false;
  try {
    return SourceCompiler(request, target, folders, {}).read_fields();
  } catch (const Error&) {  // The options may ask for a C++ that is older than the probes need.
    return StructFields("");
  }
}

bool is_source(const ModuleRequest& request) {
  if (request.text) return true;
  const std::string extension = to_lower(request.file.extension().string());
  if (extension == ".cu" || extension == ".cuh") return true;
  if (extension == ".ptx" || extension == ".cubin" || extension == ".fatbin") return false;
  throw input_error("a module is a .cu, .cuh, .ptx, .cubin or .fatbin file");
}

std::string module_digest(std::span<const ModuleRequest> requests) {
  const ModuleRequest& first = requests.front();
  if (!first.text && !platform::stamp_of(first.file)) throw plugin_error("there is no such file");
  if (!is_source(first)) return images_digest(requests);
  const FoundSources sources = find_own_sources(requests, find_toolkit(), {});
  std::set<fs::path> seen;
  std::vector<std::string> digests;
  for (const Dependency& dependency : sources.dependencies) {
    if (!dependency.digest.empty() && seen.insert(fs::weakly_canonical(dependency.path)).second)
      digests.push_back(dependency.digest);
  }
  if (first.text) digests.push_back(store::digest(*first.text));
  // If some headers are unknown, only a result that records its inputs can be trusted. This word
  // keeps out the results that version 0.1.0 stored, which record none.
  if (!sources.is_complete) digests.emplace_back("incomplete");
  std::ranges::sort(digests);
  return store::digest(join(digests));
}

}  // namespace kerndock::loader
