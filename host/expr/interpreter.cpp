#include "expr/interpreter.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "expr/computed_array.hpp"

namespace kerndock::expr {
namespace {

using Kind = Node::Kind;

bool is_true(const Value& value) { return complex_of(value) != 0.0; }
bool is_true(auto value) { return value != 0; }

/// Copies the elements whose addresses `locate` gives for each index.
void gather(DType dtype, Indices indices, std::vector<std::byte>& to, auto locate) {
  to.resize(indices.size() * size_of(dtype));
  with_element(dtype, [&]<class T>(T) {
    std::byte* next = to.data();
    for (const int64_t index : indices) {
      std::memcpy(next, locate(static_cast<size_t>(index) * sizeof(T)), sizeof(T));
      next += sizeof(T);
    }
  });
}

/// A position from 0 up to `extent`, where -1 stands for the last. Negative if there is none.
int64_t position_in(const Column& column, size_t k, int64_t extent) {
  const auto* integers = view<int64_t>(column);
  const Integer index =
      integers != nullptr ? integers[k] : whole_of(value_at(column, k)).value_or(extent);
  if (index < -extent || index >= extent) return -1;
  return static_cast<int64_t>(index < 0 ? index + extent : index);
}

Error bad_position(std::string_view noun, const Value& position, const Program::Buffer& buffer) {
  if (!whole_of(position)) {
    return input_error("{} {} of \"{}\" must be a whole number; // divides without a fraction",
                       noun, describe(position), buffer.name);
  }
  return input_error("{} {} is outside \"{}\", which is shaped {}", noun, describe(position),
                     buffer.name, to_string(buffer.source->type().shape));
}

/// Interleaves the two sides of a choice. `taken` is the part of `indices` that took the first.
template <class T>
void merge(Indices indices, Indices taken, T* to, auto first, auto second) {
  size_t next = 0;
  for (size_t k = 0; k < indices.size(); ++k) {
    const bool is_taken = next < taken.size() && taken[next] == indices[k];
    to[k] = is_taken ? first(next) : second(k - next);
    next += is_taken ? 1 : 0;
  }
}

template <class T>
bool merge_as(Indices indices, Indices taken, const Column& first, const Column& second,
              Column& to) {
  const T* a = view<T>(first);
  const T* b = view<T>(second);
  if (a == nullptr || b == nullptr) return false;
  merge(
      indices, taken, prepare<T>(to, indices.size()), [&](size_t k) { return a[k]; },
      [&](size_t k) { return b[k]; });
  return true;
}

}  // namespace

Interpreter::Interpreter(const Program& program, size_t longest_range, Staging& staging,
                         ArrayRead* read)
    : program_(program),
      nodes_(program.expression.syntax().nodes),
      longest_batch_(std::min(longest_range, batch_size)),
      staging_(staging),
      read_(read),
      slots_(nodes_.size()) {}

void Interpreter::set_range(size_t first, size_t count) {
  first_ = first;
  count_ = count;
  is_staged_.assign(program_.buffers.size(), false);
}

const Column& Interpreter::visit(size_t place, Indices indices) {
  Slot& slot = slots_[place];
  const Program::NodeInfo& facts = program_.facts[place];
  if (facts.varies) {
    slot.result = &compute(place, indices);
    slot.indices = indices;
  } else if (slot.result == nullptr) {
    const Value value = facts.value ? *facts.value : value_at(compute(place, indices.first(1)), 0);
    slot.column = repeated(value, longest_batch_);
    slot.result = &slot.column;
  }
  return *slot.result;
}

const Column& Interpreter::compute(size_t place, Indices indices) {
  const Node& node = nodes_[place];
  const Program::NodeInfo& facts = program_.facts[place];
  Slot& slot = slots_[place];
  if (node.kind == Kind::choice) return choose(node, indices, slot);
  if (node.kind == Kind::recall) {
    const Slot& earlier = slots_[node.operands[0]];
    return facts.varies ? recall(earlier, indices, slot) : *earlier.result;
  }
  if (node.kind == Kind::operation) {
    const Column& left = visit(node.operands[0], indices);
    const Column& right = node.operands.size() > 1 ? visit(node.operands[1], indices) : left;
    apply(*node.operation, left, right, indices.size(), facts.wide, slot.column, spare_);
  }
  if (node.kind == Kind::index) {
    std::ranges::copy(indices, prepare<int64_t>(slot.column, indices.size()));
  }
  if (node.kind == Kind::name) read_element_i(facts.buffer, indices, slot.column);
  if (node.kind == Kind::subscript) read_subscript(place, indices);
  if (node.kind == Kind::shape) read_shape(place, indices);
  return slot.column;
}

const Column& Interpreter::choose(const Node& node, Indices indices, Slot& slot) {
  slot.taken.resize(indices.size());
  slot.others.resize(indices.size());
  size_t count = 0;
  const auto split = [&](const auto& conditions) {
    for (size_t k = 0; k < indices.size(); ++k) {
      // The index goes into both lists, and only one of them moves on. That needs no branch.
      slot.taken[count] = indices[k];
      slot.others[k - count] = indices[k];
      count += is_true(conditions[k]) ? 1 : 0;
    }
  };
  std::visit(split, visit(node.operands[0], indices));
  if (count == indices.size()) return visit(node.operands[1], indices);
  if (count == 0) return visit(node.operands[2], indices);

  const Indices taken = Indices(slot.taken).first(count);
  const Column& first = visit(node.operands[1], taken);
  const Column& second =
      visit(node.operands[2], Indices(slot.others).first(indices.size() - count));
  if (!merge_as<int64_t>(indices, taken, first, second, slot.column) &&
      !merge_as<double>(indices, taken, first, second, slot.column)) {
    merge(
        indices, taken, prepare<Value>(slot.column, indices.size()),
        [&](size_t k) { return value_at(first, k); },
        [&](size_t k) { return value_at(second, k); });
  }
  return slot.column;
}

const Column& Interpreter::recall(const Slot& earlier, Indices indices, Slot& slot) {
  if (indices.size() == earlier.indices.size()) return *earlier.result;
  const auto pick = [&]<class T>(const std::vector<T>& values) {
    T* picked = prepare<T>(slot.column, indices.size());
    for (size_t k = 0, from = 0; k < indices.size(); ++from) {
      picked[k] = values[from];
      k += earlier.indices[from] == indices[k] ? 1 : 0;
    }
  };
  std::visit(pick, *earlier.result);
  return slot.column;
}

void Interpreter::read_element_i(size_t buffer, Indices indices, Column& column) {
  const Source& source = *program_.buffers[buffer].source;
  const DType dtype = source.type().dtype;
  const auto front = static_cast<size_t>(indices.front());
  const auto back = static_cast<size_t>(indices.back());
  const bool is_dense = back - front + 1 == indices.size();
  if (program_.buffers[buffer].fill != nullptr) {
    constexpr size_t page_size = FillCache::page_size;
    if (is_dense && front / page_size == back / page_size) {
      const std::byte* page = read_->fill_page(program_.buffers[buffer], front / page_size);
      return load_column(dtype, page + front % page_size * size_of(dtype), indices.size(), column);
    }
    read_elements(program_.buffers[buffer], indices, true);
    return load_column(dtype, gathered_.data(), indices.size(), column);
  }
  if (staging_.size() <= buffer) staging_.resize(buffer + 1);
  std::vector<std::byte>& range = staging_[buffer];
  if (!is_staged_[buffer]) {
    range.resize(count_ * size_of(dtype));
    source.read(first_, count_, range.data());
    is_staged_[buffer] = true;
  }
  const auto locate = [&](size_t offset) { return &range[offset - first_ * size_of(dtype)]; };
  if (is_dense) return load_column(dtype, locate(front * size_of(dtype)), indices.size(), column);
  gather(dtype, indices, gathered_, locate);
  load_column(dtype, gathered_.data(), indices.size(), column);
}

/// Puts the elements at the flat indices into `gathered_`. If they do not vary, there is only one.
void Interpreter::read_elements(const Program::Buffer& buffer, Indices flat, bool varies) {
  const DType dtype = buffer.source->type().dtype;
  if (buffer.fill != nullptr) {
    const size_t page_bytes = FillCache::page_size * size_of(dtype);
    const std::byte* page = nullptr;
    size_t page_start = 0;
    gather(dtype, flat, gathered_, [&](size_t offset) {
      if (page == nullptr || offset - page_start >= page_bytes) {
        page = read_->fill_page(buffer, offset / page_bytes);
        page_start = offset - offset % page_bytes;
      }
      return page + (offset - page_start);
    });
  } else if (varies) {
    PageCache::Reader& pages = read_->reader_of(buffer);
    gather(dtype, flat, gathered_, [&](size_t offset) { return pages.at(offset); });
  } else {
    gathered_.resize(size_of(dtype));
    buffer.source->read(flat[0], 1, gathered_.data());
  }
}

void Interpreter::read_subscript(size_t place, Indices indices) {
  const std::vector<size_t>& axes = nodes_[place].operands;
  const Program::NodeInfo& facts = program_.facts[place];
  const Program::Buffer& buffer = program_.buffers[facts.buffer];
  const TensorType& type = buffer.source->type();
  std::vector<int64_t>& flat = slots_[place].taken;
  flat.assign(indices.size(), 0);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    const int64_t extent = axes.size() == 1 ? static_cast<int64_t>(type.size()) : type.shape[axis];
    const Column& column = visit(axes[axis], indices);
    for (size_t k = 0; k < flat.size(); ++k) {
      const int64_t position = position_in(column, k, extent);
      if (position < 0) throw bad_position("index", value_at(column, k), buffer);
      flat[k] = flat[k] * extent + position;
    }
  }
  read_elements(buffer, flat, facts.varies);
  load_column(type.dtype, gathered_.data(), flat.size(), slots_[place].column);
}

void Interpreter::read_shape(size_t place, Indices indices) {
  const Program::Buffer& buffer = program_.buffers[program_.facts[place].buffer];
  const Shape& shape = buffer.source->type().shape;
  const Column& axes = visit(nodes_[place].operands[0], indices);
  auto* extents = prepare<int64_t>(slots_[place].column, indices.size());
  for (size_t k = 0; k < indices.size(); ++k) {
    const int64_t axis = position_in(axes, k, std::ssize(shape));
    if (axis < 0) throw bad_position("axis", value_at(axes, k), buffer);
    extents[k] = shape[axis];
  }
}

}  // namespace kerndock::expr
