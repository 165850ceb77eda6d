#include "formats/dense.hpp"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstring>
#include <mutex>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/descriptor_permit.hpp"
#include "platform/pages.hpp"

namespace kerndock::formats {
namespace {

template <class Word>
void swap_words(std::span<std::byte> bytes) {
  for (size_t offset = 0; offset < bytes.size(); offset += sizeof(Word)) {
    Word word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    word = boost::endian::endian_reverse(word);
    std::memcpy(&bytes[offset], &word, sizeof word);
  }
}

void swap_bytes(DType dtype, std::span<std::byte> bytes) {
  const size_t word = size_of(dtype) / (is_complex(dtype) ? 2 : 1);
  if (word == 2) swap_words<uint16_t>(bytes);
  if (word == 4) swap_words<uint32_t>(bytes);
  if (word == 8) swap_words<uint64_t>(bytes);
}

/// Keeps its file open if the process can spare a descriptor, and else opens it for each read.
class FileBytes final : public Source {
 public:
  explicit FileBytes(platform::InputFile file)
      : Source({DType::uint8, {static_cast<int64_t>(file.size())}}) {
    if (permit_.is_granted()) {
      file_.emplace(std::move(file));
    } else {
      path_ = std::filesystem::absolute(file.path());
      stamp_ = platform::stamp_of(path_);
    }
  }

  void read(size_t first, size_t count, void* to) const override {
    const std::span bytes(static_cast<std::byte*>(to), count);
    if (file_) return file_->read(first, bytes);
    platform::InputFile(path_).read(first, bytes);
    if (platform::stamp_of(path_) != stamp_) {
      throw input_error("{} was changed while it was being read", path_.string());
    }
  }

 private:
  platform::DescriptorPermit permit_{platform::DescriptorPermit::Use::input};
  std::optional<platform::InputFile> file_;
  std::filesystem::path path_;
  std::optional<platform::FileStamp> stamp_;
};

class StoredSource final : public Source {
 public:
  StoredSource(SourcePtr bytes, const Layout& layout)
      : Source(layout.type),
        bytes_(std::move(bytes)),
        offset_(layout.offset),
        swapped_(layout.swapped) {}

  void read(size_t first, size_t count, void* to) const override {
    const size_t element = size_of(type().dtype);
    bytes_->read(offset_ + first * element, count * element, to);
    if (swapped_) swap_bytes(type().dtype, {static_cast<std::byte*>(to), count * element});
  }

 private:
  SourcePtr bytes_;
  uint64_t offset_;
  bool swapped_;
};

/// Any piece of rows is spread over the whole of a column-major file, so all of it is kept.
class ColumnMajorSource final : public Source {
 public:
  explicit ColumnMajorSource(SourcePtr stored)
      : Source(stored->type()), stored_(std::move(stored)) {}

  void read(size_t first, size_t count, void* to) const override {
    if (count == 0) return;
    const std::byte* elements = load();
    const Shape& shape = type().shape;
    const size_t row_length = shape.back();
    const size_t stride = type().size() / row_length;
    with_element(type().dtype, [&]<class T>(T) {
      for (size_t done = 0; done < count;) {
        const T* from = reinterpret_cast<const T*>(elements) + stored_index(first + done);
        const size_t length = std::min(count - done, row_length - (first + done) % row_length);
        for (size_t k = 0; k < length; ++k) static_cast<T*>(to)[done++] = from[k * stride];
      }
    });
  }

 private:
  size_t stored_index(size_t index) const {
    size_t stored = 0;
    for (size_t axis = type().shape.size(); axis-- > 0;) {
      const size_t extent = type().shape[axis];
      stored = stored * extent + index % extent;
      index /= extent;
    }
    return stored;
  }

  const std::byte* load() const {
    const std::scoped_lock lock(mutex_);
    if (elements_) return elements_.get();
    platform::Pages pages = platform::allocate_pages(type().bytes());
    if (!pages) {
      throw input_error(
          "a column-major array is loaded whole, and there is no memory for its {}; "
          "save it in row-major order",
          format_bytes(type().bytes()));
    }
    stored_->read(0, type().size(), pages.get());
    elements_ = std::move(pages);
    return elements_.get();
  }

  SourcePtr stored_;
  mutable std::mutex mutex_;
  mutable platform::Pages elements_;
};

SourcePtr open_raw(platform::InputFile file, const ReadOptions& options) {
  if (!options.dtype) throw input_error("raw bytes do not say what they hold; add a \"dtype\"");
  const size_t element = size_of(*options.dtype);
  if (file.size() % element != 0) {
    throw input_error(
        "it has {}, which is no multiple of the {} of a {}; it is truncated, or "
        "holds another dtype",
        plural(file.size(), "byte"), element, name_of(*options.dtype));
  }
  const auto count = static_cast<int64_t>(file.size() / element);
  return open_dense(bytes_of(std::move(file)), {.type = {*options.dtype, {count}}});
}

std::optional<size_t> check_raw(const TensorType& type, const WriteOptions&) {
  return type.bytes();
}

std::optional<std::string> no_header(const TensorType&, const WriteOptions&) { return ""; }

void write_raw(platform::OutputFile& file, const Source& source, const WriteOptions&,
               platform::ThreadPool& pool) {
  write_dense(file, "", source, pool);
}

}  // namespace

SourcePtr bytes_of(platform::InputFile file) {
  return std::make_shared<FileBytes>(std::move(file));
}

std::string text_of(const Source& bytes, size_t offset, size_t length) {
  std::string text(length, '\0');
  bytes.read(offset, length, text.data());
  return text;
}

SourcePtr open_dense(SourcePtr bytes, const Layout& layout) {
  validate(layout.type);
  const size_t rest = bytes->type().size() - std::min<size_t>(layout.offset, bytes->type().size());
  if (rest < layout.type.bytes()) {
    throw input_error("the file is truncated: {} needs {}, but {} follow the header",
                      to_string(layout.type), plural(layout.type.bytes(), "byte"), rest);
  }
  SourcePtr stored = std::make_shared<StoredSource>(std::move(bytes), layout);
  const auto long_axes = std::ranges::count_if(layout.type.shape, [](int64_t n) { return n > 1; });
  if (!layout.column_major || long_axes < 2) return stored;
  return std::make_shared<ColumnMajorSource>(std::move(stored));
}

void fill_mapping(std::byte* to, const Source& source, platform::ThreadPool& pool) {
  const size_t element = size_of(source.type().dtype);
  pool.for_ranges(source.type().size(), piece_bytes / element, [&](size_t first, size_t count) {
    const std::span piece(to + first * element, count * element);
    platform::OutputFile::prefault(piece);
    source.read(first, count, piece.data());
  });
}

void write_dense(platform::OutputFile& file, std::string_view header, const Source& source,
                 platform::ThreadPool& pool) {
  std::byte* start = file.map(header.size() + source.type().bytes()).data();
  fill_mapping(std::ranges::copy(std::as_bytes(std::span(header)), start).out, source, pool);
}

SourcePtr viewed_as(const Source& source, DType dtype) {
  return recast(SourcePtr(SourcePtr(), &source), {dtype, source.type().shape});
}

constexpr Format raw_format{"raw",     "bin",    Format::Kind::array, open_raw, check_raw,
                            write_raw, no_header};

}  // namespace kerndock::formats
