#include "store/cache.hpp"

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <charconv>
#include <vector>

#include "core/error.hpp"
#include "platform/output_file.hpp"
#include "platform/private_files.hpp"
#include "platform/system.hpp"

// An entry of a Cache is a file that is named after the digest of its key. It holds a checksum, and
// then each field as its length, a line feed and its bytes. The checksum is a digest of the entry's
// name and its fields, so an entry that was renamed counts as damaged.
namespace kerndock::store {
namespace {

namespace fs = std::filesystem;
using platform::Exposure;

bool is_open_to_others(std::optional<Exposure> exposure) {
  return exposure == Exposure::readable || exposure == Exposure::writable;
}

std::vector<fs::path> folder_contents(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    paths.push_back(entry->path());
  }
  return paths;
}

/// Whether a file or a folder is named after a digest, as all of the cache's own are.
bool is_cache_entry(const fs::path& path) {
  const std::string stem = path.stem().string();
  return stem.size() == digest_size && stem.find_first_not_of("0123456789abcdef") == stem.npos;
}

/// Makes a folder of the cache private, with all its entries. Links are removed, and so is any code
/// that another user could have written.
void close_cache_folder(const fs::path& folder, bool holds_code) {
  const bool was_writable = platform::exposure_of(folder) == Exposure::writable;
  platform::make_private(folder);
  for (const fs::path& entry : folder_contents(folder)) {
    if (!is_cache_entry(entry)) continue;
    const auto exposure = platform::exposure_of(entry);
    std::error_code ignored;
    if (fs::is_symlink(entry, ignored) ||
        (holds_code && (was_writable || exposure >= Exposure::writable))) {
      fs::remove(entry, ignored);
    } else if (exposure != Exposure::foreign) {
      close_cache_folder(entry, holds_code);
    }
  }
}

void make_private_folders(const fs::path& folder) {
  if (!folder.has_relative_path() || platform::exposure_of(folder)) return;
  make_private_folders(folder.parent_path());
  platform::make_private_folder(folder);
}

}  // namespace

std::optional<fs::path> cache_folder() {
  if (const auto folder = platform::environment("KERNDOCK_CACHE_DIR")) return *folder;
  return platform::user_cache_folder();
}

std::optional<fs::path> cache_folder(std::string_view name) {
  const auto root = cache_folder();
  return root ? std::optional(*root / name) : std::nullopt;
}

void make_cache_private() {
  const auto root = cache_folder();
  if (!root) return;
  const auto is_part = [](const fs::path& path) {
    return path.filename() == modules_folder || path.filename() == tuning_folder;
  };
  if (is_open_to_others(platform::exposure_of(*root)) &&
      std::ranges::all_of(folder_contents(*root), is_part)) {
    platform::make_private(*root);
  }
  for (const std::string_view part : {modules_folder, tuning_folder}) {
    if (is_open_to_others(platform::exposure_of(*root / part)))
      close_cache_folder(*root / part, part == modules_folder);
  }
}

void write_private_file(const fs::path& file, std::string_view content) {
  const fs::path folder = file.parent_path();
  make_private_folders(folder);
  if (is_open_to_others(platform::exposure_of(folder))) platform::make_private(folder);
  if (platform::exposure_of(folder) >= Exposure::writable) {
    throw input_error("other users can write in {}; set KERNDOCK_CACHE_DIR to a folder of your own",
                      folder.string());
  }
  // A replaced file would keep its owner.
  std::error_code ignored;
  if (platform::exposure_of(file) == Exposure::foreign) fs::remove(file, ignored);
  platform::write_file(file, content);
  platform::make_private(file);
}

std::string digest(std::string_view bytes) {
  const boost::uuids::uuid hash = boost::uuids::name_generator_sha1({})(bytes.data(), bytes.size());
  std::string digits;
  for (const uint8_t byte : hash) digits += fmt::format("{:02x}", byte);
  return digits;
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

}  // namespace kerndock::store
