#include "formats/archives/safetensors.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>
#include <set>

#include "core/error.hpp"
#include "core/round_up.hpp"
#include "formats/archives/keys.hpp"
#include "formats/dense.hpp"
#include "platform/file_identity.hpp"

namespace kerndock::formats {
namespace {

using safetensors::length_bytes;
using safetensors::metadata_key;
using safetensors::tensor_codes;

/// An array of the file that is being written: a buffer, or the bytes of an array that is kept.
struct Member {
  std::string_view key;
  std::string_view code;
  const Shape* shape;
  size_t bytes;
  size_t alignment;
  const Source* source;
};

/// The format allows no gaps, so the widest elements come first to keep every array aligned.
std::vector<Member> members_of(std::span<const Array> arrays,
                               std::span<const safetensors::StoredArray> old_arrays = {}) {
  std::vector<Member> members;
  std::set<std::string_view> written;
  for (const Array& array : arrays) {
    const DType dtype = array.type.dtype;
    members.push_back({key_of(array), tensor_codes.at(static_cast<size_t>(dtype)),
                       &array.type.shape, array.type.bytes(), size_of(dtype), array.source});
    written.insert(key_of(array));
  }
  for (const safetensors::StoredArray& old : old_arrays) {
    if (written.contains(old.key)) continue;
    // Whatever its dtype is, the width of an element divides the length of the array.
    const size_t bytes = old.bytes->type().size();
    members.push_back(
        {old.key, old.code, &old.shape, bytes, std::gcd(bytes, length_bytes), old.bytes.get()});
  }
  std::ranges::stable_sort(members, std::greater(), &Member::alignment);
  return members;
}

std::string safetensors_start(const std::vector<Member>& members, const std::string& metadata) {
  nlohmann::json header;
  if (!metadata.empty()) header[std::string(metadata_key)] = nlohmann::json::parse(metadata);
  size_t offset = 0;
  for (const Member& member : members) {
    header[std::string(member.key)] = {{"dtype", member.code},
                                       {"shape", *member.shape},
                                       {"data_offsets", {offset, offset + member.bytes}}};
    offset += member.bytes;
  }
  std::string text = header.dump();
  text.resize(round_up(text.size(), length_bytes), ' ');
  const uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), length_bytes) + text;
}

std::optional<std::string> start_of_one(const TensorType& type, const WriteOptions& options) {
  const std::array arrays{Array{type, options}};
  return safetensors_start(members_of(arrays), {});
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
  safetensors::Contents old;
  if (arrays[0].options.updates_archive) {
    platform::InputFile archive(platform::real_path(file.path()));
    old = at(file.path().string(), [&] { return safetensors::read_contents(std::move(archive)); });
  }
  const std::vector<Member> members = members_of(arrays, old.arrays);
  const std::string start = safetensors_start(members, old.metadata);
  size_t size = start.size();
  for (const Member& member : members) size += member.bytes;
  std::byte* next = std::ranges::copy(std::as_bytes(std::span(start)), file.map(size).data()).out;
  for (const Member& member : members) {
    fill_mapping(next, *member.source, pool);
    next += member.bytes;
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
