#include <set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/archives/keys.hpp"
#include "formats/archives/zip_content.hpp"
#include "formats/archives/zip_writer.hpp"
#include "formats/npy.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::formats {
namespace {

constexpr std::string_view npy_suffix = ".npy";

void check_zip_start(const Source& file) {
  const std::string start = text_of(file, 0, std::min<size_t>(file.type().size(), 2));
  if (start.empty()) throw input_error("the file is empty");
  if (start == "\x93N") throw input_error("it is a .npy file; give \"format\": \"npy\"");
  if (start != "PK") throw input_error("it is no zip archive, as a .npz file is");
}

std::string without_suffix(const std::string& name) {
  return name.substr(0, name.size() - (name.ends_with(npy_suffix) ? npy_suffix.size() : 0));
}

SourcePtr open_entry(const SourcePtr& file, const ZipEntry& entry, const std::string& path,
                     const ReadOptions& options) {
  const auto content = std::make_shared<ZipContent>(file, entry, path + ": " + entry.name);
  const Layout layout = read_npy_layout(*content->start(max_npy_header_bytes + 12), options);
  SourcePtr array = open_dense(content, layout);
  if (const uint64_t rest = entry.size - layout.offset - layout.type.bytes(); rest > 0) {
    throw input_error("it is damaged: {} follow the array", format_bytes(rest));
  }
  return array;
}

Archive list_npz(platform::InputFile file) {
  const std::string path = file.path().string();
  const SourcePtr bytes = bytes_of(std::move(file));
  check_zip_start(*bytes);
  std::vector<ZipEntry> entries = list_zip(*bytes);
  std::erase_if(entries, [](const ZipEntry& entry) {
    return !entry.name.ends_with(npy_suffix) || entry.name.starts_with("__MACOSX/");
  });
  Keys keys;
  for (const ZipEntry& entry : entries) keys.add(without_suffix(entry.name));
  return [path, bytes, entries = std::move(entries),
          keys = std::move(keys)](const ReadOptions& options) {
    const bool is_exact_key = !options.key || keys.has(*options.key);
    const ZipEntry& entry =
        entries[keys.pick(is_exact_key ? options.key : without_suffix(*options.key))];
    return at(entry.name, [&] { return open_entry(bytes, entry, path, options); });
  };
}

std::optional<size_t> check_npz(const TensorType&, const WriteOptions&) { return std::nullopt; }

std::string entry_name(const Array& array) { return key_of(array) + std::string(npy_suffix); }

void add_array(ZipWriter& zip, const Array& array) {
  const TensorType type = npy_type(array.type);
  const SourcePtr source = viewed_as(*array.source, type.dtype);
  const std::string start = npy_start(type);
  zip.begin(entry_name(array), start.size() + type.bytes(), array.options.compress);
  zip.append(start);
  const size_t element = size_of(type.dtype);
  const auto piece = std::make_unique_for_overwrite<char[]>(std::min(piece_bytes, type.bytes()));
  for (size_t first = 0; first < type.size(); first += piece_bytes / element) {
    const size_t count = std::min(piece_bytes / element, type.size() - first);
    source->read(first, count, piece.get());
    zip.append({piece.get(), count * element});
  }
}

/// Copies the entries of the archive at `path`, in their order. An array with the name of an entry
/// takes that entry's place. Gives the names of those arrays.
std::set<std::string> merge_with_old_entries(ZipWriter& zip, const std::filesystem::path& path,
                                             std::span<const Array> arrays) {
  std::map<std::string, const Array*> by_name;
  for (const Array& array : arrays) by_name[entry_name(array)] = &array;
  const SourcePtr old = bytes_of(platform::InputFile(platform::real_path(path)));
  std::set<std::string> added;
  for (const ZipEntry& entry : at(path.string(), [&] { return list_zip(*old); })) {
    const auto found = by_name.find(entry.name);
    if (found == by_name.end()) {
      at(path.string() + ": " + entry.name, [&] { zip.copy(*old, entry); });
    } else if (added.insert(entry.name).second) {
      add_array(zip, *found->second);
    }
  }
  return added;
}

void write_npz(platform::OutputFile& file, std::span<const Array> arrays, platform::ThreadPool&) {
  ZipWriter zip(file);
  std::set<std::string> added;
  if (arrays[0].options.updates_archive) added = merge_with_old_entries(zip, file.path(), arrays);
  for (const Array& array : arrays) {
    if (!added.contains(entry_name(array))) add_array(zip, array);
  }
  zip.finish();
}

}  // namespace

constexpr Format npz_format{.name = "npz",
                            .kind = Format::Kind::archive,
                            .check = check_npz,
                            .list = list_npz,
                            .check_all = check_keys,
                            .write_all = write_npz};

}  // namespace kerndock::formats
