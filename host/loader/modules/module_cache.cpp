#include "loader/modules/module_cache.hpp"

#include <algorithm>
#include <cstring>

// An entry's fields are the compiler's name, the PTX, the machine code and the digest of the
// inputs, and then three for each place: its path, its digest, and its stamp. The stamp is empty if
// nothing was there, and a question mark if it is no proof of the contents.
namespace kerndock::loader {
namespace {

constexpr size_t module_fields = 4;
constexpr size_t place_fields = 3;

std::string stamp_field(const Dependency& place) {
  if (!place.is_stamp_proof) return place.stamp ? "?" : "";
  return {reinterpret_cast<const char*>(&*place.stamp), sizeof(platform::FileStamp)};
}

Dependency place_from(const std::string& path, std::string digest, const std::string& stamp) {
  Dependency place{.path = path,
                   .digest = std::move(digest),
                   .is_stamp_proof = stamp.size() == sizeof(platform::FileStamp)};
  if (!stamp.empty()) place.stamp.emplace();
  if (place.is_stamp_proof)
    std::memcpy(static_cast<void*>(&*place.stamp), stamp.data(), stamp.size());
  return place;
}

}  // namespace

std::optional<CachedModule> find_cached_module(const storage::Cache& cache, std::string_view key) {
  std::vector<std::string> fields = cache.find(key).value_or(std::vector<std::string>());
  if (fields.size() < module_fields) return std::nullopt;
  CachedModule module{{fields[0], {}, std::move(fields[1]), std::move(fields[2])}, fields[3]};
  for (size_t first = module_fields; first + place_fields <= fields.size(); first += place_fields) {
    module.places.push_back(
        place_from(fields[first], std::move(fields[first + 1]), fields[first + 2]));
    if (!module.places.back().is_current()) return std::nullopt;
  }
  return module;
}

void keep_cached_module(const storage::Cache& cache, std::string_view key,
                        const CachedModule& module) {
  const Compiled& compiled = module.compiled;
  std::vector<std::string> fields{compiled.compiler, compiled.ptx, compiled.cubin, module.inputs};
  for (const Dependency& place : module.places)
    fields.insert(fields.end(), {place.path.string(), place.digest, stamp_field(place)});
  cache.keep(key, fields);
}

}  // namespace kerndock::loader
