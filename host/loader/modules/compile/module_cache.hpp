#pragma once

#include "loader/modules/compile/includes.hpp"
#include "loader/modules/source_module.hpp"
#include "store/cache.hpp"

// The cache of compiled modules. What a module depends on is found in two rounds. The first comes
// before every use of the module, reads the source and the project's own headers, and makes the
// key. The second follows a compilation, and adds the headers of the toolkit and the system. The
// entry lists those, so a later use only has to compare their stamps.
namespace kerndock::loader {

/// Does the first round, for several compilations together.
FoundSources find_own_sources(std::span<const ModuleRequest> requests, const Toolkit& toolkit,
                              const Observer& observer);

/// Does the second round. The result is incomplete if the compiler may have read any other file.
FoundSources find_all_sources(const ModuleRequest& request, const Toolkit& toolkit,
                              const TranslationUnit& unit, const Compiled& compiled);

/// Tells the observer of the dependencies, except for the many in the toolkit and the system.
void report_dependencies(const std::vector<Dependency>& dependencies, const Toolkit& toolkit,
                         const Observer& observer);

/// Makes the key from the text, the options, the project's headers, the compilers and their
/// environment.
std::string module_cache_key(const TranslationUnit& unit, const FoundSources& own,
                             const Toolkit& toolkit);

/// See SourceModule::inputs.
std::string inputs_digest(const TranslationUnit& unit, const Compiled& compiled,
                          const FoundSources& all);

/// Lists the source's folder, and then the request's own include folders.
std::vector<std::filesystem::path> include_folders(const ModuleRequest& request);

/// A compiled module, and every path on which it depends.
struct CachedModule {
  Compiled compiled;
  std::string inputs;
  std::vector<Dependency> dependencies;
};

/// Returns nullopt if there is no entry, or if one of its dependencies has changed.
std::optional<CachedModule> find_cached_module(const store::Cache& cache, std::string_view key);

/// Stores an entry. It is an error if the cache cannot be written.
void keep_cached_module(const store::Cache& cache, std::string_view key,
                        const CachedModule& module);

}  // namespace kerndock::loader
