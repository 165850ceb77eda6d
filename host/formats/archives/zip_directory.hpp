#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/source.hpp"

namespace kerndock::formats {

struct ZipEntry {
  std::string name;
  uint64_t size = 0;
  uint64_t packed_size = 0;
  uint64_t header_offset = 0;
  uint32_t crc = 0;
  int method = 0;
  bool is_encrypted = false;
  // These fields are kept only so that a copy of the entry can repeat them.
  uint16_t flags = 0;
  uint16_t made_by = 0;
  uint32_t dos_date = 0;
  uint32_t attributes = 0;
};

/// `file` holds the bytes of a zip archive.
std::vector<ZipEntry> list_zip(const Source& file);

/// Where an entry's packed bytes start. They lie within the file.
uint64_t packed_offset(const Source& file, const ZipEntry& entry);

}  // namespace kerndock::formats
