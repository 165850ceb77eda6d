#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "expr/fill_cache.hpp"
#include "expr/operation.hpp"
#include "expr/program.hpp"

namespace kerndock::expr {

/// Values of i, in rising order.
using Indices = std::span<const int64_t>;

class ArrayRead;

/// Evaluates a program for a batch of indices at a time, on one thread. A conditional splits the
/// batch, so that each of its sides sees only the indices that take it. In "1 / i if i else 0", for
/// example, the division never sees the index 0.
class Interpreter {
 public:
  /// The largest size of a batch, at which its columns still fit the first-level cache.
  static constexpr size_t batch_size = 512;

  /// No range will be longer than `longest_range`. Only a program without `i` may lack `read`.
  Interpreter(const Program& program, size_t longest_range, Staging& staging, ArrayRead* read);

  /// Until the next call, every index will lie among the `count` from `first` on.
  void set_range(size_t first, size_t count);

  /// The column may be longer than `indices`, and lasts until the next call.
  const Column& run(Indices indices) { return visit(slots_.size() - 1, indices); }

 private:
  /// The working memory of one node.
  struct Slot {
    Column column;
    const Column* result = nullptr;  // of the last visit: `column`, or that of an operand
    Indices indices;                 // of the last visit
    std::vector<int64_t> taken;      // a choice's two sides, or a subscript's flat indices
    std::vector<int64_t> others;
  };

  const Column& visit(size_t place, Indices indices);
  const Column& compute(size_t place, Indices indices);
  const Column& choose(const Node& node, Indices indices, Slot& slot);
  const Column& recall(const Slot& earlier, Indices indices, Slot& slot);
  void read_element_i(size_t buffer, Indices indices, Column& column);
  void read_elements(const Program::Buffer& buffer, Indices flat, bool varies);
  void read_subscript(size_t place, Indices indices);
  void read_shape(size_t place, Indices indices);

  const Program& program_;
  const std::vector<Node>& nodes_;
  size_t longest_batch_;
  Staging& staging_;
  ArrayRead* read_;
  size_t first_ = 0;
  size_t count_ = 0;
  std::vector<Slot> slots_;      // of each node
  std::vector<bool> is_staged_;  // for each buffer, whether `staging_` holds the range
  std::vector<std::byte> gathered_;
  SpareDoubles spare_;
};

}  // namespace kerndock::expr
