#include "formats/archives/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/round_up.hpp"
#include "formats/archives/keys.hpp"
#include "formats/dense.hpp"

namespace kerndock::formats {
namespace {

using safetensors::length_bytes;
using safetensors::metadata_key;
using safetensors::tensor_codes;

/// The format allows no gaps, so only this order keeps every array aligned.
std::vector<const Array*> widest_first(std::span<const Array> arrays) {
  std::vector<const Array*> order;
  for (const Array& array : arrays) order.push_back(&array);
  std::ranges::stable_sort(order, std::greater(),
                           [](const Array* array) { return size_of(array->type.dtype); });
  return order;
}

std::string safetensors_start(std::span<const Array> arrays) {
  nlohmann::json header;
  size_t offset = 0;
  for (const Array* array : widest_first(arrays)) {
    header[key_of(*array)] = {{"dtype", tensor_codes.at(static_cast<size_t>(array->type.dtype))},
                              {"shape", array->type.shape},
                              {"data_offsets", {offset, offset + array->type.bytes()}}};
    offset += array->type.bytes();
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), length_bytes), ' ');
  const uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + text;
}

std::optional<std::string> start_of_one(const TensorType& type, const WriteOptions& options) {
  return safetensors_start(std::array{Array{type, options}});
}

std::optional<size_t> size_of_one(const TensorType& type, const WriteOptions& options) {
  return start_of_one(type, options)->size() + type.bytes();
}

void check_safetensors(std::span<const Array> arrays) {
  check_keys(arrays);
  for (const Array& array : arrays) {
    if (array.type.dtype == DType::complex128) {
      throw input_error("safetensors has no complex128; write a .npz file");
    }
    if (key_of(array) == metadata_key) {
      throw input_error("safetensors keeps the name {} for itself; give a \"key\"", metadata_key);
    }
  }
}

void write_safetensors(platform::OutputFile& file, std::span<const Array> arrays,
                       platform::ThreadPool& pool) {
  const std::string start = safetensors_start(arrays);
  size_t size = start.size();
  for (const Array& array : arrays) size += array.type.bytes();
  std::byte* next = std::ranges::copy(std::as_bytes(std::span(start)), file.map(size).data()).out;
  for (const Array* array : widest_first(arrays)) {
    fill_mapping(next, *array->source, pool);
    next += array->type.bytes();
  }
}

}  // namespace

constexpr Format safetensors_format{.name = "safetensors",
                                    .kind = Format::Kind::archive,

                                    .check = size_of_one,
                                    .plain_header = start_of_one,
                                    .list = safetensors::list,
                                    .check_all = check_safetensors,
                                    .write_all = write_safetensors};

}  // namespace kerndock::formats
