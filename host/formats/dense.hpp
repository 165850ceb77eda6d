#pragma once

#include <cstdint>
#include <string_view>

#include "formats/format.hpp"

// Formats that store elements one after another, behind a header or none.
namespace kerndock::formats {

struct Layout {
  TensorType type;
  uint64_t offset = 0;   // of the first element
  bool swapped = false;  // the bytes are in the other order than this machine's
  bool column_major = false;
};

/// A file too short for the layout is an error. A row-major array is read piece by piece, straight
/// into the reader's memory; a column-major one is loaded whole by the first read.
SourcePtr open_dense(platform::InputFile file, const Layout& layout);

/// The length of `header` must keep the elements aligned.
void write_dense(platform::OutputFile& file, std::string_view header, const Source& source,
                 platform::ThreadPool& pool);

/// `source` under another dtype. The result must not outlive it.
SourcePtr viewed_as(const Source& source, DType dtype);

}  // namespace kerndock::formats
