#pragma once

#include "formats/format.hpp"

// A .safetensors file is the length of a JSON header, the header, and the arrays' elements.
namespace kerndock::formats::safetensors {

inline constexpr size_t length_bytes = sizeof(uint64_t);
inline constexpr size_t max_header_bytes = size_t{32} << 20;
inline constexpr std::string_view metadata_key = "__metadata__";

/// In the order of DType. The format has no complex128.
inline constexpr auto tensor_codes =
    std::to_array<std::string_view>({"BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64",
                                     "F16", "BF16", "F32", "F64", "C64"});
static_assert(tensor_codes.size() == static_cast<size_t>(DType::complex128));

Archive list(platform::InputFile file);

/// An array as the file holds it. Its dtype need not be one that Kerndock has.
struct StoredArray {
  std::string key;
  std::string code;
  Shape shape;
  SourcePtr bytes;
};

/// All that a file holds.
struct Contents {
  std::vector<StoredArray> arrays;
  std::string metadata;  // as JSON; empty if the file has none
};

Contents read_contents(platform::InputFile file);

}  // namespace kerndock::formats::safetensors
