#pragma once

#include <memory>
#include <string>

#include "formats/archives/zip_directory.hpp"
#include "formats/archives/zip_stream.hpp"
#include "formats/growing_file.hpp"

namespace kerndock::formats {

/// Writes a zip archive, entry after entry. The same content always gives the same bytes.
class ZipWriter final : private ZipStream {
 public:
  explicit ZipWriter(platform::OutputFile& file);

  /// `size` is the sum of what append() will be given.
  void begin(const std::string& name, uint64_t size, bool compress);
  void append(std::string_view bytes);

  /// Adds an entry of another archive, whose bytes are `archive`, without unpacking it.
  void copy(const Source& archive, const ZipEntry& entry);

  void finish();

 private:
  uint64_t size() const override { return file_.size(); }
  size_t transfer(uint64_t offset, char* from, size_t count) override;
  void check(int status) const;

  GrowingFile file_;
  std::unique_ptr<void, void (*)(void*)> zip_;
};

}  // namespace kerndock::formats
