#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "expr/apply.hpp"
#include "expr/program.hpp"

namespace kerndock::expr {

/// Values of i, in rising order.
using Indices = std::span<const int64_t>;

/// Room for each buffer's elements. Fresh memory would cost more in page faults than a sum does.
using Staging = std::vector<std::vector<std::byte>>;

/// Works out a program for a batch of indices at a time, on one thread. A choice splits the batch,
/// so that each of its sides sees only the indices that take it.
class Interpreter {
 public:
  /// The most indices of a batch: its columns should stay in the first-level cache.
  static constexpr size_t batch_size = 512;

  /// Every index will lie among the `count` from `first` on.
  Interpreter(const Program& program, size_t first, size_t count, Staging& staging);

  /// The column may be longer than `indices`, and lasts until the next call.
  const Column& run(Indices indices) { return visit(slots_.size() - 1, indices); }

 private:
  struct Slot {
    Column column;
    const Column* result = nullptr;  // of the last visit: `column`, or that of an operand
    Indices indices;                 // of the last visit
    std::vector<int64_t> taken;      // a choice's two sides, or a subscript's flat indices
    std::vector<int64_t> others;
  };

  struct Operand {
    bool staged = false;
    std::unique_ptr<PageCache::Reader> pages;
  };

  const Column& visit(size_t place, Indices indices);
  const Column& compute(size_t place, Indices indices);
  const Column& choose(const Node& node, Indices indices, Slot& slot);
  const Column& recall(const Slot& earlier, Indices indices, Slot& slot);
  void read_element_i(size_t buffer, Indices indices, Column& column);
  void read_subscript(size_t place, Indices indices);
  void read_shape(size_t place, Indices indices);

  const Program& program_;
  const std::vector<Node>& nodes_;
  size_t first_;
  size_t count_;
  Staging& staging_;
  std::vector<Slot> slots_;        // of each node
  std::vector<Operand> operands_;  // of each buffer
  std::vector<std::byte> gathered_;
  Spare spare_;
};

}  // namespace kerndock::expr
