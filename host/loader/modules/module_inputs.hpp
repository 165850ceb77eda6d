#pragma once

#include "loader/modules/includes.hpp"
#include "loader/modules/source_module.hpp"

// What a compiled module depends on is found in two rounds. The first comes before every use of a
// module, and reads the source and the project's own headers; it makes the key of the cache. The
// second follows a compilation, and adds the headers of the toolkit and the system; the cache's
// entry lists them, and a later use only has to look at their stamps.
namespace kerndock::loader {

/// The first round, for the union of several compilations.
Sources find_own_sources(std::span<const ModuleRequest> requests, const Toolkit& toolkit,
                         const Observer& observer);

/// The second round. The result is incomplete if the compiler may have read any other file.
Sources find_all_sources(const ModuleRequest& request, const Toolkit& toolkit, const Unit& unit,
                         const Compiled& compiled);

/// Tells the observer of the places, except for the many in the toolkit and in the system's
/// folders.
void report_places(const std::vector<Dependency>& places, const Toolkit& toolkit,
                   const Observer& observer);

/// The key of the cache: the text, the options, the project's headers, the compilers and their
/// environment.
std::string module_cache_key(const Unit& unit, const Sources& own, const Toolkit& toolkit);

/// See SourceModule::inputs.
std::string inputs_digest(const Unit& unit, const Compiled& compiled, const Sources& all);

/// The source's folder, and then the request's own include folders.
std::vector<std::filesystem::path> include_folders(const ModuleRequest& request);

}  // namespace kerndock::loader
