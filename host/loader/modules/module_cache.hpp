#pragma once

#include "loader/modules/dependency.hpp"
#include "loader/modules/source_module.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {

/// A compiled module, and every place on which it depends.
struct CachedModule {
  Compiled compiled;
  std::string inputs;
  std::vector<Dependency> places;
};

/// Gives nothing if there is no entry, or if one of its places has changed.
std::optional<CachedModule> find_cached_module(const storage::Cache& cache, std::string_view key);

/// An error if the cache cannot be written.
void keep_cached_module(const storage::Cache& cache, std::string_view key,
                        const CachedModule& module);

}  // namespace kerndock::loader
