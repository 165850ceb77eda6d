#pragma once

#include <cstdint>
#include <string_view>

#include "formats/format.hpp"

// Formats that store elements one after another, behind a header or none.
namespace kerndock::formats {

/// Where and in which order a file holds the elements of an array.
struct Layout {
  TensorType type;
  uint64_t offset = 0;   // of the first element
  bool swapped = false;  // the bytes are in the other order than this machine's
  bool column_major = false;
};

/// Views a whole file as an array of uint8.
SourcePtr bytes_of(platform::InputFile file);

/// Reads a part of an array of uint8.
std::string text_of(const Source& bytes, size_t offset, size_t length);

/// A file too short for the layout is an error. A row-major array is read piece by piece, straight
/// into the reader's memory; a column-major one is loaded whole by the first read.
SourcePtr open_dense(SourcePtr bytes, const Layout& layout);

/// Copies all elements to a part of an OutputFile's mapping, which must be aligned for them.
void fill_mapping(std::byte* to, const Source& source, platform::ThreadPool& pool);

/// Writes the header and then the elements. The header's length must keep the elements aligned.
void write_dense(platform::OutputFile& file, std::string_view header, const Source& source,
                 platform::ThreadPool& pool);

/// Views `source` as another dtype. The result must not outlive it.
SourcePtr viewed_as(const Source& source, DType dtype);

}  // namespace kerndock::formats
