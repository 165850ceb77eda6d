#include "store/cache.hpp"

#include <fmt/format.h>

#include <boost/uuid/name_generator_sha1.hpp>
#include <charconv>

#include "core/error.hpp"
#include "platform/private_files.hpp"

// An entry is a digest, and then each field as its length, a line feed and its bytes. The digest is
// of the entry's name and its fields, so an entry that was renamed counts as damaged.
namespace kerndock::storage {

std::string digest(std::string_view bytes) {
  const boost::uuids::uuid hash = boost::uuids::name_generator_sha1({})(bytes.data(), bytes.size());
  return fmt::format("{:02x}", fmt::join(hash.begin(), hash.end(), ""));
}

Cache Cache::of_modules() {
  make_cache_private();
  return Cache(cache_folder(modules_folder));
}

std::optional<std::vector<std::string>> Cache::find(std::string_view key) const {
  if (!folder_) return std::nullopt;
  const std::string name = digest(key);
  std::string entry;
  try {
    entry = platform::read_trusted_file(*folder_ / name);
  } catch (const Error&) {
    return std::nullopt;
  }
  std::string_view rest = std::string_view(entry).substr(std::min(digest_size, entry.size()));
  if (!entry.starts_with(digest(name + digest(rest)))) return std::nullopt;
  std::vector<std::string> fields;
  while (!rest.empty()) {
    size_t size = 0;
    const size_t start =
        std::from_chars(rest.data(), rest.data() + rest.size(), size).ptr - rest.data() + 1;
    if (start > rest.size() || size > rest.size() - start) return std::nullopt;
    fields.emplace_back(rest.substr(start, size));
    rest.remove_prefix(start + size);
  }
  return fields;
}

void Cache::keep(std::string_view key, const std::vector<std::string>& fields) const {
  if (!folder_) throw input_error("there is no folder for the cache; set KERNDOCK_CACHE_DIR");
  std::string body;
  for (const std::string& field : fields) body += fmt::format("{}\n{}", field.size(), field);
  const std::string name = digest(key);
  write_private_file(*folder_ / name, digest(name + digest(body)) + body);
}

}  // namespace kerndock::storage
