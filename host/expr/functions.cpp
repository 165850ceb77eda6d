#include <array>
#include <functional>

#include "expr/arithmetic.hpp"

namespace kerndock::expr {
namespace {

using enum Operation::Arity;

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

constexpr std::array table{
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

}  // namespace

std::span<const Operation> functions() { return table; }

}  // namespace kerndock::expr
