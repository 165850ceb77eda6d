#include "expr/operation.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <functional>

#include "core/error.hpp"
#include "expr/arithmetic.hpp"

namespace kerndock::expr {
namespace {

using enum Operation::Arity;

template <class Test>
struct Compare {
  template <class T>
  static bool integers(T a, T b, Fault&) {
    return Test{}(a, b);
  }
  static bool reals(double a, double b, Fault&) { return Test{}(a, b); }
  static bool values(const Value& a, const Value& b) {
    const std::partial_ordering sign = order(a, b);
    if (sign == std::partial_ordering::unordered) return Test{}(real_of(a), real_of(b));
    return Test{}(sign > 0, sign < 0);
  }
};

template <class Test>
struct Equate : Compare<Test> {
  static bool complexes(Complex a, Complex b, Fault&) { return Test{}(a, b); }
};

template <class Combine>
struct Bitwise {
  template <class T>
  static T integers(T a, T b, Fault&) {
    return Combine{}(a, b);
  }
};

struct ShiftLeft {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (b < 0) return fail<T>(fault, faults::negative_shift);
    if (a == 0) return 0;
    if (b >= T{sizeof(T) * 8 - 1}) return fail<T>(fault, faults::overflow);
    return Multiply::integers(a, T{1} << static_cast<int>(b), fault);
  }
};

struct ShiftRight {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (b < 0) return fail<T>(fault, faults::negative_shift);
    return a >> static_cast<int>(std::min(b, T{sizeof(T) * 8 - 1}));
  }
};

struct Invert {
  template <class T>
  static T integers(T a, T, Fault&) {
    return ~a;
  }
};

struct Not {
  template <class T>
  static bool integers(T a, T, Fault&) {
    return a == 0;
  }
  static bool reals(double a, double, Fault&) { return a == 0; }
  static bool complexes(Complex a, Complex, Fault&) { return a == 0.0; }
};

constexpr std::array prefixes{
    operation<Negate>("-", one),
    operation<Invert>("~", one),
    operation<Not>("not", one),
};

constexpr std::array infix{
    operation<Add>("+", two),
    operation<Subtract>("-", two),
    operation<Multiply>("*", two),
    operation<Divide>("/", two),
    operation<FloorDivide>("//", two),
    operation<Modulo>("%", two),
    operation<Power>("**", two),
    operation<Bitwise<std::bit_and<>>>("&", two),
    operation<Bitwise<std::bit_or<>>>("|", two),
    operation<Bitwise<std::bit_xor<>>>("^", two),
    operation<ShiftLeft>("<<", two),
    operation<ShiftRight>(">>", two),
    operation<Compare<std::less<>>>("<", two),
    operation<Compare<std::less_equal<>>>("<=", two),
    operation<Compare<std::greater<>>>(">", two),
    operation<Compare<std::greater_equal<>>>(">=", two),
    operation<Equate<std::equal_to<>>>("==", two),
    operation<Equate<std::not_equal_to<>>>("!=", two),
};

/// Of equal operands, or beside a NaN, the first is taken.
template <class Prefers>
struct Extreme {
  template <class T>
  static T integers(T a, T b, Fault&) {
    return Prefers{}(b, a) ? b : a;
  }
  static double reals(double a, double b, Fault&) { return Prefers{}(b, a) ? b : a; }
  static Value values(const Value& a, const Value& b) {
    const std::partial_ordering sign = order(b, a);
    return Prefers{}(sign > 0, sign < 0) ? b : a;
  }
};

struct Absolute {
  template <class T>
  static T integers(T a, T, Fault& fault) {
    return a < 0 ? Negate::integers(a, a, fault) : a;
  }
  static double reals(double a, double, Fault&) { return std::abs(a); }
  static double complexes(Complex a, Complex, Fault&) { return std::abs(a); }
};

struct CeilDivide {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    return FloorDivide::integers(a, b, fault) + (Modulo::integers(a, b, fault) != 0 ? 1 : 0);
  }
  static double reals(double a, double b, Fault& fault) {
    return 0 - FloorDivide::reals(-a, b, fault);
  }
};

struct LeavesIntegers {
  template <class T>
  static T integers(T a, T, Fault&) {
    return a;
  }
};

template <class Round>
struct ToInteger : LeavesIntegers {
  static int64_t reals(double a, double, Fault& fault) {
    const double whole = Round{}(a);
    if (whole >= -0x1p63 && whole < 0x1p63) return static_cast<int64_t>(whole);
    return fail<int64_t>(fault, faults::no_integer);
  }
};

struct RealPart : LeavesIntegers {
  static double reals(double a, double, Fault&) { return a; }
  static double complexes(Complex a, Complex, Fault&) { return a.real(); }
};

struct Conjugate : RealPart {
  static Complex complexes(Complex a, Complex, Fault&) { return std::conj(a); }
};

/// A function of doubles. It takes complex numbers too if its parameter is `auto`.
template <class Function>
struct Math {
  static auto reals(double a, double b, Fault& fault) {
    const auto result = [&] {
      if constexpr (std::invocable<Function, double>) {
        return Function{}(a);
      } else {
        return Function{}(a, b);
      }
    }();
    if (std::isnan(result) && !std::isunordered(a, b)) fault = faults::undefined;
    return result;
  }
  static auto complexes(Complex a, Complex, Fault&)
    requires std::invocable<Function, Complex>
  {
    return Function{}(a);
  }
};

template <class Function>
constexpr Operation math(std::string_view name, Function) {
  return operation<Math<Function>>(name, std::invocable<Function, double> ? one : two);
}

template <class Round>
constexpr Operation to_integer(std::string_view name, Round) {
  return operation<ToInteger<Round>>(name, one);
}

constexpr std::array function_table{
    operation<Extreme<std::less<>>>("min", two_or_more),
    operation<Extreme<std::greater<>>>("max", two_or_more),
    operation<Absolute>("abs", one),
    operation<CeilDivide>("ceil_div", two),
    operation<Power>("pow", two),
    to_integer("int", [](double x) { return std::trunc(x); }),
    to_integer("trunc", [](double x) { return std::trunc(x); }),
    to_integer("round", [](double x) { return std::nearbyint(x); }),
    to_integer("floor", [](double x) { return std::floor(x); }),
    to_integer("ceil", [](double x) { return std::ceil(x); }),
    math("float", [](double x) { return x; }),
    math("sqrt", [](auto x) { return std::sqrt(x); }),
    math("exp", [](auto x) { return std::exp(x); }),
    math("log", [](auto x) { return std::log(x); }),
    math("sin", [](auto x) { return std::sin(x); }),
    math("cos", [](auto x) { return std::cos(x); }),
    math("tan", [](double x) { return std::tan(x); }),
    math("cbrt", [](double x) { return std::cbrt(x); }),
    math("exp2", [](double x) { return std::exp2(x); }),
    math("expm1", [](double x) { return std::expm1(x); }),
    math("log2", [](double x) { return std::log2(x); }),
    math("log10", [](double x) { return std::log10(x); }),
    math("log1p", [](double x) { return std::log1p(x); }),
    math("asin", [](double x) { return std::asin(x); }),
    math("acos", [](double x) { return std::acos(x); }),
    math("atan", [](double x) { return std::atan(x); }),
    math("sinh", [](double x) { return std::sinh(x); }),
    math("cosh", [](double x) { return std::cosh(x); }),
    math("tanh", [](double x) { return std::tanh(x); }),
    math("erf", [](double x) { return std::erf(x); }),
    math("erfc", [](double x) { return std::erfc(x); }),
    math("atan2", [](double y, double x) { return std::atan2(y, x); }),
    math("hypot", [](double x, double y) { return std::hypot(x, y); }),
    math("fmod", [](double x, double y) { return std::fmod(x, y); }),
    math("copysign", [](double x, double y) { return std::copysign(x, y); }),
    math("isnan", [](double x) { return std::isnan(x); }),
    math("isinf", [](double x) { return std::isinf(x); }),
    math("isfinite", [](double x) { return std::isfinite(x); }),
    operation<RealPart>("real", one),
    math("imag", [](auto x) { return std::imag(x); }),
    operation<Conjugate>("conj", one),
};

std::string spell(const Operation& operation, const Value& left, const Value& right) {
  const bool is_function = std::isalpha(operation.name[0]) != 0;
  if (operation.arity == Operation::Arity::one) {
    return fmt::format("{}({})", operation.name, describe(left));
  }
  if (is_function)
    return fmt::format("{}({}, {})", operation.name, describe(left), describe(right));
  return fmt::format("{} {} {}", describe(left), operation.name, describe(right));
}

bool overflows(const Value& value, bool wide) {
  const auto* integer = std::get_if<Integer>(&value);
  if (integer == nullptr || fits_int64(*integer)) return false;
  return !wide || *integer < 0 || *integer > UINT64_MAX;
}

bool try_loop(const Operation& operation, const Column& left, const Column& right, size_t count,
              Column& results, SpareDoubles& spare) {
  const auto* left_integers = view<int64_t>(left);
  const auto* right_integers = view<int64_t>(right);
  if (left_integers != nullptr && right_integers != nullptr && operation.on_integers != nullptr) {
    return operation.on_integers(left_integers, right_integers, count, results);
  }
  // A double in each pair makes the pair's arithmetic that of doubles.
  const int doubles = (view<double>(left) != nullptr) + (view<double>(right) != nullptr);
  const int needed = operation.keeps_type ? 2 : operation.on_integers != nullptr;
  if (operation.on_reals == nullptr || doubles < needed) return false;
  const double* left_reals = exact_reals(left, count, spare[0]);
  const double* right_reals = &left == &right ? left_reals : exact_reals(right, count, spare[1]);
  return left_reals != nullptr && right_reals != nullptr &&
         operation.on_reals(left_reals, right_reals, count, results);
}

}  // namespace

std::span<const Operation> prefix_operators() { return prefixes; }
std::span<const Operation> infix_operators() { return infix; }

std::span<const Operation> functions() { return function_table; }

void apply(const Operation& operation, const Column& left, const Column& right, size_t count,
           bool wide, Column& results, SpareDoubles& spare) {
  if (try_loop(operation, left, right, count, results, spare)) return;
  auto* values = prepare<Value>(results, count);
  for (size_t k = 0; k < count; ++k) {
    const Value a = value_at(left, k);
    const Value b = value_at(right, k);
    Fault fault = nullptr;
    values[k] = operation.exact(a, b, fault);
    if (fault == nullptr && overflows(values[k], wide)) fault = faults::overflow;
    if (fault != nullptr) throw input_error("{} {}", spell(operation, a, b), fault);
  }
  simplify(results);
}

}  // namespace kerndock::expr
