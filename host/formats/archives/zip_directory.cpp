#include "formats/archives/zip_directory.hpp"

#include <minizip/unzip.h>

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "formats/archives/zip_stream.hpp"
#include "formats/dense.hpp"

namespace kerndock::formats {
namespace {

Error damaged_zip() { return input_error("the zip archive is truncated or damaged"); }

template <class T>
T field(std::string_view bytes, size_t offset) {
  T value = 0;
  if (offset + sizeof value > bytes.size()) throw damaged_zip();
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

/// Keeps a window on the file, because minizip asks for one byte at a time.
class DirectoryStream final : public ZipStream {
 public:
  explicit DirectoryStream(const Source& file) : file_(file) {}

  /// Fewer than `count` where the file ends.
  std::string_view bytes(uint64_t offset, size_t count) {
    if (offset >= size()) return {};
    count = std::min<uint64_t>(count, size() - offset);
    if (offset < start_ || offset + count > start_ + window_.size()) {
      window_ = text_of(file_, offset, std::min<uint64_t>(count + 16384, size() - offset));
      start_ = offset;
    }
    return std::string_view(window_).substr(offset - start_, count);
  }

 private:
  uint64_t size() const override { return file_.type().size(); }

  size_t transfer(uint64_t offset, char* to, size_t count) override {
    if (bytes(offset, count).copy(to, count) < count) throw damaged_zip();
    return count;
  }

  const Source& file_;
  std::string window_;
  uint64_t start_ = 0;
};

/// The sizes and the place come from the record itself: where a long has 64 bits, minizip 1.1
/// overlooks their zip64 forms, which NumPy uses from 2 GiB on.
void read_extents(std::string_view record, std::string_view extra, ZipEntry& entry) {
  constexpr uint16_t zip64_tag = 1;
  entry.packed_size = field<uint32_t>(record, 20);
  entry.size = field<uint32_t>(record, 24);
  entry.header_offset = field<uint32_t>(record, 42);
  size_t next = 0;
  while (next + 4 <= extra.size() && field<uint16_t>(extra, next) != zip64_tag) {
    next += 4 + field<uint16_t>(extra, next + 2);
  }
  next += 4;
  for (uint64_t* value : {&entry.size, &entry.packed_size, &entry.header_offset}) {
    if (*value == UINT32_MAX) *value = field<uint64_t>(extra, std::exchange(next, next + 8));
  }
}

ZipEntry current_entry(unzFile zip, DirectoryStream& stream) {
  constexpr size_t fixed_part = 46;
  unz_file_info64 info{};
  if (unzGetCurrentFileInfo64(zip, &info, nullptr, 0, nullptr, 0, nullptr, 0) != UNZ_OK) {
    stream.rethrow();
    throw damaged_zip();
  }
  const size_t length = fixed_part + info.size_filename + info.size_file_extra;
  const std::string_view record = stream.bytes(unzGetOffset64(zip), length);
  if (record.size() < length || !record.starts_with("PK\1\2")) throw damaged_zip();
  ZipEntry entry{.name = std::string(record.substr(fixed_part, info.size_filename)),
                 .crc = static_cast<uint32_t>(info.crc),
                 .method = static_cast<int>(info.compression_method),
                 .is_encrypted = (info.flag & 1) != 0,
                 .flags = static_cast<uint16_t>(info.flag),
                 .made_by = static_cast<uint16_t>(info.version),
                 .dos_date = static_cast<uint32_t>(info.dosDate),
                 .attributes = static_cast<uint32_t>(info.external_fa)};
  read_extents(record, record.substr(fixed_part + info.size_filename), entry);
  return entry;
}

}  // namespace

std::vector<ZipEntry> list_zip(const Source& file) {
  DirectoryStream stream(file);
  zlib_filefunc64_def functions = stream.functions();
  const std::unique_ptr<void, int (*)(unzFile)> zip(unzOpen2_64("", &functions), unzClose);
  stream.rethrow();
  unz_global_info64 info{};
  if (!zip || unzGetGlobalInfo64(zip.get(), &info) != UNZ_OK) throw damaged_zip();
  std::vector<ZipEntry> entries;
  while (entries.size() < info.number_entry) {
    if (!entries.empty() && unzGoToNextFile(zip.get()) != UNZ_OK) {
      stream.rethrow();
      throw damaged_zip();
    }
    entries.push_back(current_entry(zip.get(), stream));
  }
  return entries;
}

uint64_t packed_offset(const Source& file, const ZipEntry& entry) {
  constexpr size_t fixed_part = 30;
  const uint64_t size = file.type().size();
  if (entry.header_offset > size || size - entry.header_offset < fixed_part) throw damaged_zip();
  const std::string header = text_of(file, entry.header_offset, fixed_part);
  const uint64_t name_offset = entry.header_offset + fixed_part;
  const size_t name_length = field<uint16_t>(header, 26);
  const uint64_t offset = name_offset + name_length + field<uint16_t>(header, 28);
  if (!header.starts_with("PK\3\4") || offset > size || size - offset < entry.packed_size ||
      text_of(file, name_offset, name_length) != entry.name) {
    throw damaged_zip();
  }
  return offset;
}

}  // namespace kerndock::formats
