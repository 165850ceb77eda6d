#include "core/source.hpp"

#include <algorithm>

#include "core/convert.hpp"
#include "core/error.hpp"

namespace kerndock {
namespace {

class MemorySource final : public Source {
 public:
  MemorySource(TensorType type, std::vector<std::byte> bytes)
      : Source(std::move(type)), bytes_(std::move(bytes)) {}

  void read(size_t first, size_t count, void* to) const override {
    const size_t element = size_of(type().dtype);
    std::copy_n(bytes_.data() + first * element, count * element, static_cast<std::byte*>(to));
  }

 private:
  std::vector<std::byte> bytes_;
};

class RecastSource final : public Source {
 public:
  RecastSource(TensorType type, SourcePtr inner)
      : Source(std::move(type)), inner_(std::move(inner)) {}

  void read(size_t first, size_t count, void* to) const override {
    const DType from = inner_->type().dtype;
    if (from == type().dtype) return inner_->read(first, count, to);
    const auto staged = std::make_unique_for_overwrite<std::byte[]>(count * size_of(from));
    inner_->read(first, count, staged.get());
    convert(from, staged.get(), type().dtype, to, count, first);
  }

 private:
  SourcePtr inner_;
};

class SliceSource final : public Source {
 public:
  SliceSource(SourcePtr inner, size_t first, Shape shape)
      : Source({inner->type().dtype, std::move(shape)}), inner_(std::move(inner)), first_(first) {}

  void read(size_t first, size_t count, void* to) const override {
    inner_->read(first_ + first, count, to);
  }

 private:
  SourcePtr inner_;
  size_t first_;
};

}  // namespace

SourcePtr memory_source(TensorType type, std::vector<std::byte> bytes) {
  return std::make_shared<MemorySource>(std::move(type), std::move(bytes));
}

SourcePtr slice(SourcePtr source, size_t first, Shape shape) {
  return std::make_shared<SliceSource>(std::move(source), first, std::move(shape));
}

SourcePtr recast(SourcePtr source, TensorType type) {
  if (source->type() == type) return source;
  if (source->type().size() != type.size()) {
    throw input_error("it has {} elements, shaped {}, but the shape {} needs {}",
                      source->type().size(), to_string(source->type().shape), to_string(type.shape),
                      type.size());
  }
  return std::make_shared<RecastSource>(std::move(type), std::move(source));
}

}  // namespace kerndock
