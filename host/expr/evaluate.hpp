#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/number.hpp"
#include "core/source.hpp"
#include "expr/expression.hpp"

namespace kerndock::expr {

/// What a name stands for: a var or a buffer.
using Binding = std::variant<Number, SourcePtr>;

/// The names that an expression may use. size() and shape() ask a buffer only for its type.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual std::optional<Binding> find(std::string_view name) const = 0;

  /// The buffer as it was before the steps. Only a check's scope has that.
  virtual SourcePtr initial(std::string_view buffer) const;

  /// The scope in which a subscript, such as `x[size(x) - 1]`, is worked out, index and all.
  virtual const Scope& for_subscripts() const { return *this; }

  /// For suggestions, when a name is unknown.
  virtual std::vector<std::string> names() const = 0;
};

/// The value of an expression that uses neither `i` nor a bare buffer name.
Number evaluate(const Expression& expression, const Scope& scope);

/// As in Python, everything but zero is true.
bool truth(const Number& number);

/// The array whose element `i` is the expression's value, converted to the dtype. Names are
/// resolved here, so the scope need not outlive the call. Elements are worked out when they are
/// read, and the buffers must not change between two reads.
SourcePtr tabulate(const Expression& expression, const Scope& scope, TensorType type);

}  // namespace kerndock::expr
