#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expr/evaluate.hpp"
#include "expr/page_cache.hpp"
#include "expr/syntax.hpp"

namespace kerndock::expr {

class ComputedArray;

/// An expression with its names resolved.
struct Program {
  /// A buffer that the expression names.
  struct Buffer {
    std::string name;
    bool initial;
    const Scope* scope;  // in which the name was found; for comparison only
    SourcePtr source;
    std::unique_ptr<PageCache> pages;
    /// The same as `source` if that is a fill which uses other buffers, and otherwise null. Such a
    /// fill is read through the FillCache.
    const ComputedArray* fill = nullptr;
  };

  /// What is known of a node before any element is read.
  struct NodeInfo {
    std::optional<Value> value;  // of a literal, a var or a size
    size_t buffer = 0;           // the one that the node names
    bool varies = false;         // with i
    bool wide = false;           // it stems from a uint64, so its integers may pass int64
  };

  Expression expression;
  std::vector<Buffer> buffers;
  std::vector<NodeInfo> facts;  // of each node
};

/// Looks up the names. `array_size` is the number of values of `i`, and without it `i` is an error.
Program resolve(const Expression& expression, const Scope& scope, std::optional<size_t> array_size);

}  // namespace kerndock::expr
