#include "formats/archives/zip_writer.hpp"

#include <minizip/zip.h>

#include "core/error.hpp"
#include "formats/dense.hpp"

namespace kerndock::formats {
namespace {

constexpr uLong utf8_name = 1 << 11;

}  // namespace

ZipWriter::ZipWriter(platform::OutputFile& file)
    : file_(file), zip_(nullptr, [](void* zip) { zipClose(zip, nullptr); }) {
  zlib_filefunc64_def table = functions();
  zip_.reset(zipOpen2_64("", APPEND_STATUS_CREATE, nullptr, &table));
  if (!zip_) throw std::bad_alloc();
}

void ZipWriter::begin(const std::string& name, uint64_t size, bool compress) {
  constexpr uLong made_by = 20;  // version 2.0, with no attributes of any system
  zip_fileinfo info{};
  info.tmz_date.tm_year = 1980;
  info.tmz_date.tm_mday = 1;
  const bool zip64 = size > INT32_MAX;
  check(zipOpenNewFileInZip4_64(zip_.get(), name.c_str(), &info, nullptr, 0, nullptr, 0, nullptr,
                                compress ? Z_DEFLATED : 0, Z_DEFAULT_COMPRESSION, 0, -MAX_WBITS,
                                DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0, made_by, utf8_name,
                                zip64));
}

void ZipWriter::append(std::string_view bytes) {
  check(zipWriteInFileInZip(zip_.get(), bytes.data(), bytes.size()));
}

void ZipWriter::copy(const Source& archive, const ZipEntry& entry) {
  if (entry.is_encrypted || (entry.method != 0 && entry.method != Z_DEFLATED)) {
    throw input_error(
        "it is encrypted, or neither stored nor deflated, so it cannot be kept; write to another "
        "file");
  }
  const uint64_t start = packed_offset(archive, entry);
  zip_fileinfo info{};
  info.dosDate = entry.dos_date;
  info.external_fa = entry.attributes;
  constexpr int raw = 1;
  const bool zip64 = std::max(entry.size, entry.packed_size) > INT32_MAX;
  check(zipOpenNewFileInZip4_64(zip_.get(), entry.name.c_str(), &info, nullptr, 0, nullptr, 0,
                                nullptr, entry.method, Z_DEFAULT_COMPRESSION, raw, -MAX_WBITS,
                                DEF_MEM_LEVEL, Z_DEFAULT_STRATEGY, nullptr, 0, entry.made_by,
                                entry.flags & utf8_name, zip64));
  for (uint64_t done = 0; done < entry.packed_size; done += piece_bytes) {
    append(
        text_of(archive, start + done, std::min<uint64_t>(piece_bytes, entry.packed_size - done)));
  }
  check(zipCloseFileInZipRaw64(zip_.get(), entry.size, entry.crc));
}

void ZipWriter::finish() {
  check(zipClose(zip_.release(), nullptr));
  file_.finish();
}

size_t ZipWriter::transfer(uint64_t offset, char* from, size_t count) {
  file_.write(offset, {from, count});
  return count;
}

void ZipWriter::check(int status) const {
  rethrow();
  if (status != ZIP_OK) throw input_error("the zip library failed with the status {}", status);
}

}  // namespace kerndock::formats
