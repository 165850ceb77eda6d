#include "loader/modules/compile/module_cache.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/error.hpp"
#include "core/text.hpp"
#include "loader/modules/compile/flags.hpp"
#include "platform/system.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view key_separator("\0", 1);
constexpr std::array<const char*, 2> system_folders{"/usr/local/include", "/usr/include"};

void add_paths(std::vector<fs::path>& paths, const std::vector<fs::path>& more) {
  for (const fs::path& path : more) {
    if (std::ranges::count(paths, path) == 0) paths.push_back(path);
  }
}

/// The macros and the forced includes of a compilation, as directives, and a source in no file.
std::string search_preamble(const ModuleRequest& request, const CompilerFlags& flags) {
  std::string text;
  for (const auto& [name, value] : request.compile.defines)
    text += MacroFlag{name, value}.directive();
  for (const MacroFlag& macro : flags.macros) text += macro.directive();
  for (const fs::path& header : flags.paths_of({"-include", "-imacros"})) {
    if (header.is_relative()) text += fmt::format("#include \"{}\"\n", header.string());
  }
  return text + request.text.value_or("");
}

std::vector<fs::path> source_files(const ModuleRequest& request, const CompilerFlags& flags) {
  std::vector<fs::path> files = flags.paths_of({"-include", "-imacros"});
  std::erase_if(files, [](const fs::path& file) { return file.is_relative(); });
  if (!request.text) files.insert(files.begin(), fs::absolute(request.file));
  return files;
}

/// Whether an option makes a tool read a file that is neither a header nor known by name here.
bool reads_hidden_file(const std::string& option) {
  constexpr std::array<std::string_view, 5> signs{"options-file", "-optf", "pch", "-specs", "@"};
  return std::ranges::any_of(signs,
                             [&](std::string_view sign) { return option.find(sign) != sign.npos; });
}

std::string tool_identity(const fs::path& file) {
  const auto stamp = platform::stamp_of(file);
  return stamp ? fmt::format("{} {} {}", file.string(), stamp->size, stamp->changed_ns) : "";
}

/// Lists the files of the compilers. A toolkit's parts come in packages of their own, so each may
/// change alone.
std::vector<fs::path> tool_files(const Toolkit& toolkit, const CompilerFlags& flags) {
  std::vector<fs::path> files;
  if (toolkit.nvrtc) files.push_back(*toolkit.nvrtc);
  if (!toolkit.nvcc) return files;
  const fs::path folder = toolkit.nvcc->parent_path();
  const std::string extension = toolkit.nvcc->extension().string();
  files.insert(files.end(), {*toolkit.nvcc, folder / "nvcc.profile", folder / ("ptxas" + extension),
                             folder / ("../nvvm/bin/cicc" + extension),
                             folder / "../nvvm/libdevice/libdevice.10.bc"});
  add_paths(files, host_compiler_files(flags));
  return files;
}

void add_variables(std::vector<std::string>& parts,
                   const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) parts.push_back(name + "=" + value);
}

// An entry's fields are the compiler's name, the PTX, the machine code and the digest of the
// inputs, and then three for each dependency: its path, its digest and its stamp. The stamp is
// empty if nothing was there, and a question mark if it is no proof of the contents.
constexpr size_t module_fields = 4;
constexpr size_t dependency_fields = 3;

std::string stamp_field(const Dependency& dependency) {
  if (!dependency.is_stamp_reliable) return dependency.stamp ? "?" : "";
  return {reinterpret_cast<const char*>(&*dependency.stamp), sizeof(platform::FileStamp)};
}

Dependency dependency_from(const std::string& path, std::string digest, const std::string& stamp) {
  Dependency dependency{.path = path,
                        .digest = std::move(digest),
                        .is_stamp_reliable = stamp.size() == sizeof(platform::FileStamp)};
  if (!stamp.empty()) dependency.stamp.emplace();
  if (dependency.is_stamp_reliable)
    std::memcpy(static_cast<void*>(&*dependency.stamp), stamp.data(), stamp.size());
  return dependency;
}

}  // namespace

std::vector<fs::path> include_folders(const ModuleRequest& request) {
  std::vector<fs::path> folders{fs::absolute(request.file).parent_path()};
  for (const fs::path& folder : request.compile.include_dirs)
    folders.push_back(fs::absolute(folder));
  return folders;
}

FoundSources find_own_sources(std::span<const ModuleRequest> requests, const Toolkit& toolkit,
                              const Observer& observer) {
  HeaderSearch search{.opaque_folders = toolkit.include_dirs,
                      .last_folders = host_compiler_folders(),
                      .working_folder = fs::current_path()};
  std::vector<fs::path> installed = toolkit.include_dirs;
  installed.emplace_back(system_folders.back());
  const auto without_installed = [&](std::vector<fs::path> folders) {
    std::erase_if(folders, [&](const fs::path& folder) {
      std::error_code missing;
      return std::ranges::any_of(
          installed, [&](const fs::path& other) { return fs::equivalent(folder, other, missing); });
    });
    return folders;
  };
  for (const ModuleRequest& request : requests) {
    CompilerFlags given;
    given.add(request.compile.options, observer);
    const CompilerFlags flags = with_nvcc_environment(given, observer);
    add_paths(search.sources, source_files(request, flags));
    search.preamble += search_preamble(request, flags);
    add_paths(search.folders, without_installed(flags.paths_of({"-I", "-iquote"})));
    add_paths(search.folders, include_folders(request));
    add_paths(search.last_folders, flags.paths_of({"-isystem", "-idirafter"}));
  }
  search.last_folders = without_installed(search.last_folders);
  return find_sources(search, observer);
}

FoundSources find_all_sources(const ModuleRequest& request, const Toolkit& toolkit,
                              const TranslationUnit& unit, const Compiled& compiled) {
  const bool is_nvcc = compiled.compiler == "nvcc";
  const CompilerFlags flags = is_nvcc ? with_nvcc_environment(unit.flags, {}) : unit.flags;
  HeaderSearch search{.sources = source_files(request, flags),
                      .preamble = search_preamble(request, flags),
                      .folders = flags.paths_of({"-iquote", "-I"}),
                      .is_recursive = !is_nvcc,
                      .examine = examine_file_once};
  add_paths(search.folders, unit.include_dirs);
  add_paths(search.folders, flags.paths_of({"-isystem", "-idirafter"}));
  add_paths(search.folders, toolkit.include_dirs);
  if (is_nvcc) {
    // nvcc has listed what it read. The search adds the places where it looked in vain.
    search.sources.insert(search.sources.end(), compiled.headers.begin(), compiled.headers.end());
    add_paths(search.folders, host_compiler_folders());
    add_paths(search.folders, {system_folders.begin(), system_folders.end()});
  } else {
    search.built_in = nvrtc_header_texts();
  }
  FoundSources all = find_sources(search, {});
  if (is_nvcc) {
    all.is_complete = !compiled.headers.empty() &&
                      std::ranges::all_of(compiled.headers, [](const fs::path& header) {
                        return platform::stamp_of(header).has_value();
                      });
  }
  std::vector<std::string> options = flags.others;
  if (is_nvcc) add_variables(options, nvcc_tool_variables());
  if (std::ranges::any_of(options, reads_hidden_file)) all.is_complete = false;
  return all;
}

void report_dependencies(const std::vector<Dependency>& dependencies, const Toolkit& toolkit,
                         const Observer& observer) {
  std::vector<fs::path> installed{"/usr/include/", "/usr/lib/"};
  for (const fs::path& folder : toolkit.include_dirs) installed.push_back(folder / "");
  if (toolkit.nvcc) installed.push_back(toolkit.nvcc->parent_path() / ".." / "");
  for (const Dependency& dependency : dependencies) {
    const auto holds_it = [&](const fs::path& folder) {
      return dependency.path.native().starts_with(folder.native());
    };
    if (std::ranges::none_of(installed, holds_it)) observer.depends_on(dependency.path);
  }
}

std::string module_cache_key(const TranslationUnit& unit, const FoundSources& own,
                             const Toolkit& toolkit) {
  const CompilerFlags flags = with_nvcc_environment(unit.flags, {});
  std::vector<std::string> parts{KERNDOCK_VERSION, unit.text, fs::current_path().string()};
  // NVRTC gets only the job's own options, so the key tells those from the environment's.
  for (const CompilerFlags* some : {&unit.flags, &flags}) {
    parts.push_back(join(some->without_paths(), "\n"));
    for (const auto& [option, path] : some->paths) parts.push_back(option + path.string());
  }
  for (const fs::path& folder : unit.include_dirs) parts.push_back(folder.string());
  for (const Dependency& dependency : own.dependencies) {
    if (!dependency.digest.empty())
      parts.insert(parts.end(), {dependency.path.string(), dependency.digest});
  }
  for (const fs::path& file : tool_files(toolkit, flags)) parts.push_back(tool_identity(file));
  add_variables(parts, nvcc_tool_variables());
  add_variables(parts, host_compiler_variables());
  return join(parts, key_separator);
}

std::string inputs_digest(const TranslationUnit& unit, const Compiled& compiled,
                          const FoundSources& all) {
  const bool is_nvcc = compiled.compiler == "nvcc";
  std::vector<std::string> parts =
      (is_nvcc ? with_nvcc_environment(unit.flags, {}) : unit.flags).without_paths();
  parts.push_back(compiled.compiler);
  if (is_nvcc) add_variables(parts, nvcc_tool_variables());
  // The first line of PTX that is no comment ends the part that names the compiler's version.
  // Where some inputs are unknown, the code itself stands for them.
  std::string_view ptx = compiled.ptx;
  if (all.is_complete) ptx = ptx.substr(0, ptx.find("\n.version"));
  for (const std::string& line : split(ptx, '\n')) {
    if (!line.starts_with("\t.file")) parts.push_back(line);
  }
  std::set<std::string_view> seen;
  for (const Dependency& dependency : all.dependencies) {
    if (!dependency.digest.empty() && seen.insert(dependency.digest).second)
      parts.push_back(dependency.digest);
  }
  return store::digest(join(parts, key_separator));
}

std::optional<CachedModule> find_cached_module(const store::Cache& cache, std::string_view key) {
  std::vector<std::string> fields = cache.find(key).value_or(std::vector<std::string>());
  if (fields.size() < module_fields) return std::nullopt;
  CachedModule module{{fields[0], {}, std::move(fields[1]), std::move(fields[2])}, fields[3]};
  for (size_t first = module_fields; first + dependency_fields <= fields.size();
       first += dependency_fields) {
    module.dependencies.push_back(
        dependency_from(fields[first], std::move(fields[first + 1]), fields[first + 2]));
    if (!module.dependencies.back().is_current()) return std::nullopt;
  }
  return module;
}

void keep_cached_module(const store::Cache& cache, std::string_view key,
                        const CachedModule& module) {
  const Compiled& compiled = module.compiled;
  std::vector<std::string> fields{compiled.compiler, compiled.ptx, compiled.cubin, module.inputs};
  for (const Dependency& dependency : module.dependencies)
    fields.insert(fields.end(),
                  {dependency.path.string(), dependency.digest, stamp_field(dependency)});
  cache.keep(key, fields);
}

}  // namespace kerndock::loader
