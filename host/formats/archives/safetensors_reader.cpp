#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/archives/keys.hpp"
#include "formats/archives/safetensors.hpp"
#include "formats/dense.hpp"
#include "formats/utf8.hpp"

namespace kerndock::formats::safetensors {
namespace {

using nlohmann::json;

Error damaged_header(std::string_view how) {
  return input_error("the .safetensors header is damaged: {}", how);
}

std::string read_header(const Source& file) {
  const size_t size = file.type().size();
  if (size == 0) throw input_error("the file is empty");
  if (size <= length_bytes) throw input_error("the file is truncated: it has no header");
  const std::string start = text_of(file, 0, length_bytes + 1);
  if (start.starts_with("version ")) {
    throw input_error("it is Git LFS's pointer to the file; fetch that with `git lfs pull`");
  }
  if (start.back() != '{') throw input_error("it does not start as a .safetensors file does");
  uint64_t length = 0;
  start.copy(reinterpret_cast<char*>(&length), length_bytes);
  if (length > max_header_bytes) {
    throw input_error("the .safetensors header claims {}, and the limit is {}",
                      format_bytes(length), format_bytes(max_header_bytes));
  }
  if (length > size - length_bytes) {
    throw input_error("the file is truncated: it ends within the .safetensors header");
  }
  return text_of(file, length_bytes, length);
}

Shape counts_in(const json& description, const char* key) {
  const auto list = description.find(key);
  const auto is_count = [](const json& item) {
    return item.is_number_unsigned() && std::in_range<int64_t>(item.get<uint64_t>());
  };
  if (list == description.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_count)) {
    throw damaged_header(fmt::format("\"{}\" is no list of whole numbers", key));
  }
  return list->get<Shape>();
}

/// What the header says of one array.
struct Description {
  std::string code;
  Shape shape;
  Shape ends;
};

Description describe(const json& value) {
  const auto code = value.find("dtype");
  if (code == value.end() || !code->is_string()) throw damaged_header("no \"dtype\"");
  return {code->get<std::string>(), counts_in(value, "shape"), counts_in(value, "data_offsets")};
}

/// Each value is dropped as soon as it has been read, as the header may be long.
std::vector<Description> parse_header(const std::string& header, Keys& keys,
                                      std::string* metadata = nullptr) {
  using Event = json::parse_event_t;
  std::vector<Description> descriptions;
  std::string name;
  const auto keep = [&](int depth, Event event, const json& parsed) {
    if (depth > 3 || (depth == 3 && event != Event::value))
      throw damaged_header("it nests too deeply");
    if (depth != 1 || event == Event::object_start || event == Event::array_start) return true;
    if (event == Event::key) {
      name = parsed.get<std::string>();
      return true;
    }
    if (name != metadata_key) {
      descriptions.push_back(at(excerpt(name), [&] { return describe(parsed); }));
      keys.add(name);
    } else if (metadata != nullptr) {
      *metadata = parsed.dump();
    }
    return event != Event::object_end;
  };
  if (!json::parse(header, keep, false).is_object()) throw damaged_header("it is not valid JSON");
  return descriptions;
}

Layout layout_of(const Description& array, size_t start) {
  const size_t dtype = std::ranges::find(tensor_codes, array.code) - tensor_codes.begin();
  if (dtype == tensor_codes.size()) {
    throw input_error("Kerndock has no dtype for its {}; save it as F16, BF16 or F32",
                      excerpt(array.code));
  }
  const TensorType type{static_cast<DType>(dtype), array.shape};
  validate(type);
  if (array.ends.size() != 2 || std::cmp_not_equal(array.ends[1] - array.ends[0], type.bytes())) {
    throw damaged_header(fmt::format("its \"data_offsets\" do not span {}", to_string(type)));
  }
  return {type, start + array.ends[0]};
}

}  // namespace

Archive list(platform::InputFile file) {
  const SourcePtr bytes = bytes_of(std::move(file));
  const std::string header = read_header(*bytes);
  Keys keys;
  std::vector<Description> arrays = parse_header(header, keys);
  return [bytes, start = length_bytes + header.size(), arrays = std::move(arrays),
          keys = std::move(keys)](const ReadOptions& options) {
    const size_t index = keys.pick(options.key);
    return at(excerpt(keys.name(index)),
              [&] { return open_dense(bytes, layout_of(arrays[index], start)); });
  };
}

Contents read_contents(platform::InputFile file) {
  const SourcePtr bytes = bytes_of(std::move(file));
  const std::string header = read_header(*bytes);
  const size_t start = length_bytes + header.size();
  Keys keys;
  Contents contents;
  for (const Description& array : parse_header(header, keys, &contents.metadata)) {
    const std::string& key = keys.name(contents.arrays.size());
    keys.pick(key);  // refuses a key that is repeated
    if (array.ends.size() != 2 || array.ends[0] > array.ends[1] ||
        std::cmp_greater(array.ends[1], bytes->type().size() - start)) {
      throw damaged_header(fmt::format("\"{}\" does not lie within the file", excerpt(key)));
    }
    contents.arrays.push_back(
        {key, array.code, array.shape,
         slice(bytes, start + array.ends[0], {array.ends[1] - array.ends[0]})});
  }
  return contents;
}

}  // namespace kerndock::formats::safetensors
