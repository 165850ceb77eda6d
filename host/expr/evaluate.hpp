#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/number.hpp"
#include "core/source.hpp"
#include "expr/expression.hpp"
#include "expr/value.hpp"

// Evaluating the expressions of a job, such as the fill "2 * x + i". The text goes through three
// stages:
//
//   1. The parser turns it into a Syntax, a list of nodes with the operands first: 2, x, *, i, +.
//   2. resolve() looks up the names in a Scope. The resulting Program knows that x is a buffer,
//      and that every node but the 2 varies with i.
//   3. An Interpreter computes each node for a batch of up to 512 values of i at once, as a Column.
//      Most operations are then one plain loop over int64 or double.
//
// An array of such values is never stored. A ComputedArray runs the Interpreter on each range that
// is read from it.
namespace kerndock::expr {

/// What a name stands for: a var or a buffer.
using Binding = std::variant<Number, SourcePtr>;

/// The names that an expression may use. size() and shape() ask a buffer only for its type.
class Scope {
 public:
  virtual ~Scope() = default;

  virtual std::optional<Binding> find(std::string_view name) const = 0;

  /// Returns a buffer as it was before the steps. By default, that is an error.
  virtual SourcePtr initial(std::string_view buffer) const;

  /// Returns the scope in which a subscript such as `x[size(x) - 1]` is evaluated, with its index.
  virtual const Scope& for_subscripts() const { return *this; }

  /// Lists the known names, for the message about an unknown one.
  virtual std::vector<std::string> names() const = 0;
};

/// Evaluates an expression that uses neither `i` nor the bare name of a buffer.
Number evaluate(const Expression& expression, const Scope& scope);

/// Works like evaluate(), but the result may be complex.
Value evaluate_value(const Expression& expression, const Scope& scope);

/// Whether `name` stands for a constant such as `pi`, where no scope has that name.
bool is_constant(std::string_view name);

/// As in Python, everything but zero is true.
bool truth(const Number& number);

/// Makes the array whose element `i` is the expression's value, converted to the dtype. Names are
/// resolved here, so the scope need not outlive the call. The elements are computed when they are
/// read, so the buffers must not change between two reads.
SourcePtr tabulate(const Expression& expression, const Scope& scope, TensorType type);

}  // namespace kerndock::expr
