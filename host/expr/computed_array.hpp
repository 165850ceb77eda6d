#pragma once

#include <memory>
#include <unordered_map>
#include <vector>

#include "expr/fill_cache.hpp"
#include "expr/interpreter.hpp"

namespace kerndock::expr {

/// The array whose element `i` is a program's value: a fill, or what a check expects.
class ComputedArray final : public Source {
 public:
  ComputedArray(TensorType type, Program program);

  void read(size_t first, size_t count, void* to) const override;

 private:
  friend class ArrayRead;

  Program program_;
  uint64_t id_;
  size_t depth_ = 0;                  // of the longest chain of arrays that this one uses
  std::shared_ptr<FillCache> cache_;  // shared with that chain
};

/// One call of ComputedArray::read, with all that it computes of the fills that the array uses.
class ArrayRead {
 public:
  explicit ArrayRead(FillCache::Workspace& workspace) : workspace_(workspace) {}

  void run(const ComputedArray& array, size_t first, size_t count, void* to);

  /// A page of a buffer that has a `fill`. Its elements last until the next call.
  const std::byte* fill_page(const Program::Buffer& buffer, size_t number);

  /// Gives the elements of any other buffer, in any order.
  PageCache::Reader& reader_of(const Program::Buffer& buffer);

 private:
  struct PendingPage {
    const Program::Buffer* buffer;
    size_t number;
  };

  struct FillInterpreter {
    FillInterpreter(const ComputedArray& fill, ArrayRead& read)
        : interpreter(fill.program_, fill.type().size(), staging, &read) {}

    Staging staging;
    Interpreter interpreter;
  };

  /// Computes the last of the pending pages, and takes it off the list.
  const std::byte* compute_pending();

  FillCache::Workspace& workspace_;
  std::unordered_map<const ComputedArray*, FillInterpreter> fills_;
  std::unordered_map<const Source*, PageCache::Reader> readers_;
  std::vector<PendingPage> pending_;  // each waits for the next
  uintptr_t stack_start_ = 0;         // where the first of those was asked for
};

}  // namespace kerndock::expr
