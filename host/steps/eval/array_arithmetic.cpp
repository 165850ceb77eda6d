#include "steps/eval/array_arithmetic.hpp"

#include <algorithm>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "steps/eval/promotion.hpp"

namespace kerndock::steps {
namespace {

using NodeKind = fusion::Node::Kind;

/// How an operation turns its operands' common dtype into the one that it computes in.
enum class Rule {
  same,
  /// bool becomes int8.
  number,
  /// An integer becomes float64.
  quotient,
  /// An integer becomes the smallest float that holds it.
  floating,
  /// The operation leaves an integer as it is.
  rounding,
  /// The result is a bool.
  comparison,
  /// The result is a bool, and the operand becomes a float.
  float_test,
};

/// One operator or function of the expression language, and the built-in function behind it.
struct ArrayOperation {
  std::string_view symbol;
  std::string_view builtin;
  Rule rule;
};

constexpr auto array_operations = std::to_array<ArrayOperation>({
    {"+", "add", Rule::same},
    {"-", "subtract", Rule::same},
    {"*", "multiply", Rule::same},
    {"/", "divide", Rule::quotient},
    {"//", "floor_divide", Rule::number},
    {"%", "remainder", Rule::number},
    {"ceil_div", "ceil_divide", Rule::number},
    {"**", "power", Rule::number},
    {"pow", "power", Rule::number},
    {"&", "bitwise_and", Rule::same},
    {"|", "bitwise_or", Rule::same},
    {"^", "bitwise_xor", Rule::same},
    {"~", "invert", Rule::same},
    {"<<", "left_shift", Rule::number},
    {">>", "right_shift", Rule::number},
    {"<", "less", Rule::comparison},
    {"<=", "less_equal", Rule::comparison},
    {">", "greater", Rule::comparison},
    {">=", "greater_equal", Rule::comparison},
    {"==", "equal", Rule::comparison},
    {"!=", "not_equal", Rule::comparison},
    {"not", "is_zero", Rule::comparison},
    {"min", "minimum", Rule::same},
    {"max", "maximum", Rule::same},
    {"abs", "absolute", Rule::same},
    {"conj", "conjugate", Rule::same},
    {"real", "real", Rule::same},
    {"imag", "imag", Rule::same},
    {"trunc", "trunc", Rule::rounding},
    {"round", "round", Rule::rounding},
    {"floor", "floor", Rule::rounding},
    {"ceil", "ceil", Rule::rounding},
    {"isnan", "isnan", Rule::float_test},
    {"isinf", "isinf", Rule::float_test},
    {"isfinite", "isfinite", Rule::float_test},
});

/// A function that the table leaves out, such as `sqrt`, has a built-in of its own name.
ArrayOperation array_operation(const expr::Operation& operation) {
  if (operation.name == "-" && operation.arity == expr::Operation::Arity::one) {
    return {"-", "negative", Rule::same};
  }
  const auto found = std::ranges::find(array_operations, operation.name, &ArrayOperation::symbol);
  if (found != array_operations.end()) return *found;
  return {operation.name, operation.name, Rule::floating};
}

DType working_dtype(DType dtype) {
  if (size_of(dtype) >= 4) return dtype;
  if (!is_exact(dtype)) return DType::float32;
  return is_signed_integer(dtype) ? DType::int32 : DType::uint32;
}

DType common_dtype(const Quantity& left, const Quantity& right) {
  if (left.number && right.number) return promote(own_dtype(*left.number), *right.number);
  if (left.number) return promote(right.dtype, *left.number);
  return right.number ? promote(left.dtype, *right.number) : promote(left.dtype, right.dtype);
}

DType computed_dtype(Rule rule, const Quantity& left, const Quantity& right) {
  const DType common = common_dtype(left, right);
  if (rule == Rule::number && common == DType::boolean) return DType::int8;
  if (rule == Rule::quotient && is_exact(common)) return DType::float64;
  if (rule != Rule::floating && rule != Rule::float_test) return common;
  if (left.number || right.number) return as_float(common);
  const bool are_both_exact = is_exact(left.dtype) && is_exact(right.dtype);
  return are_both_exact ? promote(as_float(left.dtype), as_float(right.dtype)) : common;
}

bool is_in_range(const expr::Value& number, DType dtype) {
  const auto* integer = std::get_if<expr::Integer>(&number);
  if (integer == nullptr || !is_integer(dtype)) return true;
  const bool is_signed = is_signed_integer(dtype);
  const expr::Integer end = expr::Integer{1} << (8 * size_of(dtype) - (is_signed ? 1 : 0));
  return *integer < end && *integer >= (is_signed ? -end : 0);
}

}  // namespace

Quantity ArrayArithmetic::call(std::string_view name, std::initializer_list<Quantity> operands,
                               DType result) {
  std::vector<fusion::ElementParameter> parameters;
  fusion::Node node{NodeKind::call};
  for (const Quantity& operand : operands) {
    parameters.push_back({operand.dtype});
    node.operands.push_back(operand.node);
  }
  parameters.push_back({result, true});
  node.element = fusion::builtin_functions().find(
      fmt::format("{}_{}", name, name_of(operands.begin()->dtype)), parameters);
  if (!node.element->obstacle.empty()) {
    throw plugin_error("the built-in function {} cannot be used: {}", name, node.element->obstacle);
  }
  const size_t value = graph_.result(result, *node.element);
  node.operands.push_back(value);
  graph_.add(std::move(node));
  return {value, result};
}

Quantity ArrayArithmetic::constant(const expr::Value& number, DType dtype, bool is_literal) {
  if (!is_in_range(number, dtype)) {
    throw input_error("{} is outside the range of {}, in which it is used; use int() or float()",
                      expr::describe(number), name_of(dtype));
  }
  alignas(16) fusion::Bits bits{};
  if (const auto* complex = std::get_if<expr::Complex>(&number)) {
    kerndock::convert(DType::complex128, complex, dtype, bits.data(), 1);
  } else {
    bits = fusion::bits_of(expr::number_of(number), dtype);
  }
  const NodeKind kind = is_literal ? NodeKind::literal : NodeKind::parameter;
  return {graph_.add({.kind = kind, .dtype = dtype, .bits = bits}), dtype};
}

Quantity ArrayArithmetic::widen(const Quantity& value) {
  return narrow(value, working_dtype(value.dtype));
}

/// There must be a built-in conversion between the two dtypes.
Quantity ArrayArithmetic::narrow(const Quantity& value, DType dtype) {
  return value.dtype == dtype ? value : call(fmt::format("to_{}", name_of(dtype)), {value}, dtype);
}

Quantity ArrayArithmetic::convert(const Quantity& value, DType dtype) {
  if (value.number) return constant(*value.number, dtype, value.is_literal);
  if (value.dtype == dtype) return value;
  if (dtype == DType::boolean) return truth(value);
  Quantity wide = widen(value);
  const bool would_round_twice = is_real_float(dtype) && size_of(dtype) < 4 &&
                                 size_of(value.dtype) >= 4 && value.dtype != DType::float32;
  if (would_round_twice)
    wide = call("round_to_odd", {narrow(wide, DType::float64)}, DType::float32);
  return narrow(narrow(wide, working_dtype(dtype)), dtype);
}

Quantity ArrayArithmetic::truth(const Quantity& value, bool is_wanted) {
  if (value.dtype == DType::boolean && is_wanted) return value;
  return call(is_wanted ? "is_nonzero" : "is_zero", {widen(value)}, DType::boolean);
}

Quantity ArrayArithmetic::select(const Quantity& condition, const Quantity& if_true,
                                 const Quantity& if_false) {
  const DType dtype = common_dtype(if_true, if_false);
  const size_t first = convert(if_true, dtype).node;
  const size_t second = convert(if_false, dtype).node;
  return {graph_.add({NodeKind::select, dtype, {condition.node, first, second}}), dtype};
}

Quantity ArrayArithmetic::only_where(const Quantity& condition,
                                     const std::function<Quantity()>& body) {
  const std::optional<Quantity> outer = active_;
  active_ = outer ? select(*outer, condition, *outer) : condition;
  Quantity result = body();
  active_ = outer;
  return result;
}

void ArrayArithmetic::fail_where(const Quantity& has_failed, std::string problem) {
  const Quantity counts = active_ ? select(*active_, has_failed, *active_) : has_failed;
  graph_.check(counts.node, {step_, std::move(problem), graph_.shape()});
}

/// `operand` is an integer in its working dtype.
void ArrayArithmetic::check_second_operand(std::string_view symbol, const Quantity& operand) {
  const fusion::Node& node = graph_.nodes()[operand.node];
  const bool is_literal = node.kind == NodeKind::literal;
  const uint64_t bits = node.bits[0];
  if (symbol == "//" || symbol == "%" || symbol == "ceil_div") {
    if (is_literal && bits != 0) return;
    fail_where(truth(operand, false), fmt::format("{} divides an integer by zero", symbol));
  } else if ((symbol == "**" || symbol == "pow") && is_signed_integer(operand.dtype)) {
    if (is_literal && bits >> (8 * size_of(operand.dtype) - 1) == 0) return;
    fail_where(call("is_negative", {operand}, DType::boolean),
               fmt::format("{} raises an integer to a negative power; use float()", symbol));
  }
}

/// Compares a signed integer with a uint64, exactly.
Quantity ArrayArithmetic::compare_signs(std::string_view name, const Quantity& left,
                                        const Quantity& right) {
  const bool is_left_signed = left.dtype != DType::uint64;
  const Quantity order =
      call("order",
           {convert(is_left_signed ? left : right, DType::int64), is_left_signed ? right : left},
           DType::int32);
  const Quantity zero = constant(expr::Integer{0}, DType::int32, true);
  return call(name, {is_left_signed ? order : zero, is_left_signed ? zero : order}, DType::boolean);
}

Quantity ArrayArithmetic::apply(const expr::Operation& operation, const Quantity& left,
                                const Quantity& right) {
  const auto [symbol, builtin, rule] = array_operation(operation);
  const bool is_unary = operation.arity == expr::Operation::Arity::one;
  const DType dtype = computed_dtype(rule, left, right);
  if ((symbol == "int" || symbol == "float") && !is_complex(dtype)) {
    return convert(left, symbol == "int" ? DType::int64 : DType::float64);
  }
  if (rule == Rule::rounding && is_exact(dtype)) return left;
  if ((symbol == "real" || symbol == "conj") && !is_complex(dtype)) return left;
  if (symbol == "imag" && !is_complex(dtype)) return constant(expr::Integer{0}, dtype, true);
  if (symbol == "~" && dtype == DType::boolean) return truth(left, false);

  if (rule == Rule::comparison) {
    // A number outside the array's range is compared as it is.
    const auto as_array = [&](const Quantity& one) {
      return one.number ? convert(one, own_dtype(*one.number)) : one;
    };
    const Quantity& number = left.number ? left : right;
    if (number.number && !is_in_range(*number.number, dtype)) {
      return apply(operation, as_array(left), as_array(right));
    }
    if (!number.number && is_exact(left.dtype) && is_exact(right.dtype) && !is_exact(dtype)) {
      return compare_signs(builtin, left, right);
    }
  }

  const DType working = working_dtype(dtype);
  const bool subtracts_truths = symbol == "-" && dtype == DType::boolean;
  if (subtracts_truths ||
      !fusion::builtin_functions().has(fmt::format("{}_{}", builtin, name_of(working)))) {
    throw input_error("{} does not work on {}; convert with {}", symbol, name_of(dtype),
                      is_complex(dtype) ? "real(), imag() or abs()" : "int()");
  }
  const auto prepared = [&](const Quantity& operand) {
    // An integer is the same in the working dtype, where checks and the assembler can see it.
    const bool skips_dtype =
        operand.number && is_integer(dtype) && is_in_range(*operand.number, dtype);
    return widen(convert(operand, skips_dtype ? working : dtype));
  };
  const bool gives_truth = rule == Rule::comparison || rule == Rule::float_test;
  const bool gives_real =
      is_complex(dtype) && (symbol == "abs" || symbol == "real" || symbol == "imag");
  DType result = gives_truth ? DType::boolean : working;
  if (gives_real) result = part_dtype(dtype);

  const Quantity first = prepared(left);
  const Quantity second = is_unary ? first : prepared(right);
  if (is_exact(dtype)) check_second_operand(symbol, second);
  const Quantity value =
      is_unary ? call(builtin, {first}, result) : call(builtin, {first, second}, result);
  return gives_truth || gives_real ? value : narrow(value, dtype);
}

Quantity ArrayArithmetic::gather(const std::string& buffer, const TensorType& type,
                                 std::span<const Quantity> indexes) {
  if (indexes.size() != 1 && indexes.size() != type.shape.size()) {
    throw input_error("\"{}\" is shaped {} but has {} indices; give one flat index, or one an axis",
                      buffer, to_string(type.shape), indexes.size());
  }
  Quantity flat = constant(expr::Integer{0}, DType::int64, true);
  bool may_have_fraction = false;
  for (size_t axis = 0; axis < indexes.size(); ++axis) {
    Quantity index = indexes[axis];
    if (index.number) index = convert(index, own_dtype(*index.number));
    if (is_complex(index.dtype)) throw input_error("an index of \"{}\" is complex", buffer);
    if (!is_exact(index.dtype)) {
      index = convert(index, DType::float64);
      may_have_fraction = true;
    }
    const bool may_pass_int64 = index.dtype == DType::uint64 || index.dtype == DType::float64;
    index = may_pass_int64 ? call("to_index", {index}, DType::int64) : convert(index, DType::int64);
    const expr::Integer extent =
        indexes.size() == 1 ? static_cast<int64_t>(type.size()) : type.shape[axis];
    flat = call("add_axis", {flat, index, constant(extent, DType::int64, false)}, DType::int64);
  }
  fail_where(call("is_negative", {flat}, DType::boolean),
             fmt::format("an index is {}outside \"{}\", which is shaped {}",
                         may_have_fraction ? "no whole number, or is " : "", buffer,
                         to_string(type.shape)));
  return {graph_.gather(buffer, type, flat.node), type.dtype};
}

}  // namespace kerndock::steps
