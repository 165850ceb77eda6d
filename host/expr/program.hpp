#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "expr/evaluate.hpp"
#include "expr/page_cache.hpp"
#include "expr/syntax.hpp"

namespace kerndock::expr {

class Table;

/// An expression with its names resolved.
struct Program {
  struct Buffer {
    std::string name;
    bool initial;
    const Scope* scope;  // in which the name was found; for comparison only
    SourcePtr source;
    std::unique_ptr<PageCache> pages;
    /// The source, if it is a fill that uses other buffers. A table reads such a fill through its
    /// FillCache.
    const Table* fill = nullptr;
  };

  /// What is known of a node before any element is read.
  struct Facts {
    std::optional<Value> value;  // of a literal, a var or a size
    size_t buffer = 0;           // the one that the node names
    bool varies = false;         // with i
    bool wide = false;           // it stems from a uint64, so its integers may pass int64
  };

  Expression expression;
  std::vector<Buffer> buffers;
  std::vector<Facts> facts;  // of each node
};

/// `table_size` is the number of values of `i`. Without it, there is no `i`.
Program resolve(const Expression& expression, const Scope& scope, std::optional<size_t> table_size);

}  // namespace kerndock::expr
