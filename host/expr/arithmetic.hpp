#pragma once

#include <bit>
#include <cmath>
#include <compare>
#include <type_traits>

#include "expr/operation.hpp"

// Python's arithmetic, written as rules. A rule is a struct that has whichever of these it needs:
//
//   integers(a, b, fault)    for int64_t in loops, and for Integer
//   reals(a, b, fault)       for doubles
//   complexes(a, b, fault)   for complex numbers
//   values(a, b)             for real Values of either type, where rounding one would mislead
//
// operation<Rule>() makes of a rule the two loops and the exact function of an Operation.
namespace kerndock::expr {

template <class Rule>
concept TakesIntegers = requires(Integer a, Fault fault) { Rule::integers(a, a, fault); };
template <class Rule>
concept TakesReals = requires(double a, Fault fault) { Rule::reals(a, a, fault); };
template <class Rule>
concept TakesComplexes = requires(Complex a, Fault fault) { Rule::complexes(a, a, fault); };
template <class Rule>
concept TakesValues = requires(Value a) { Rule::values(a, a); };

template <class T>
Value to_value(T result) {
  if constexpr (std::is_integral_v<T>) {
    return Integer{result};
  } else {
    return result;
  }
}

/// Records a fault, and gives a result that nobody will look at.
template <class T>
T fail(Fault& fault, Fault reason) {
  fault = reason;
  return T{};
}

template <class Rule>
Value apply_exactly(const Value& a, const Value& b, Fault& fault) {
  if (std::holds_alternative<Complex>(a) || std::holds_alternative<Complex>(b)) {
    if constexpr (TakesComplexes<Rule>) {
      return to_value(Rule::complexes(complex_of(a), complex_of(b), fault));
    }
    return fail<Value>(fault, faults::complex);
  }
  if constexpr (TakesValues<Rule>) {
    return to_value(Rule::values(a, b));
  } else if constexpr (!TakesReals<Rule>) {
    const auto left = whole_of(a);
    const auto right = whole_of(b);
    if (!left || !right) return fail<Value>(fault, faults::fraction);
    return to_value(Rule::integers(*left, *right, fault));
  } else {
    if constexpr (TakesIntegers<Rule>) {
      if (std::holds_alternative<Integer>(a) && std::holds_alternative<Integer>(b)) {
        return to_value(Rule::integers(std::get<Integer>(a), std::get<Integer>(b), fault));
      }
    }
    return to_value(Rule::reals(real_of(a), real_of(b), fault));
  }
}

template <class Rule, class T>
bool apply_to_batch(const T* left, const T* right, size_t count, Column& column) {
  Fault fault = nullptr;
  const auto apply = [&](T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      return Rule::integers(a, b, fault);
    } else {
      return Rule::reals(a, b, fault);
    }
  };
  using Result = std::conditional_t<std::is_integral_v<decltype(apply(0, 0))>, int64_t, double>;
  auto* results = prepare<Result>(column, count);
  for (size_t k = 0; k < count; ++k) results[k] = apply(left[k], right[k]);
  return fault == nullptr;
}

template <class Rule>
constexpr Operation operation(std::string_view name, Operation::Arity arity) {
  Operation row{name, arity, apply_exactly<Rule>, nullptr, nullptr, false};
  if constexpr (TakesIntegers<Rule>) row.on_integers = apply_to_batch<Rule, int64_t>;
  if constexpr (TakesReals<Rule>) row.on_reals = apply_to_batch<Rule, double>;
  row.keeps_type = requires(Value a) {
    { Rule::values(a, a) } -> std::same_as<Value>;
  };
  return row;
}

/// Orders two real values exactly, even an integer beside a double that is too coarse for it.
inline std::partial_ordering order(const Value& a, const Value& b) {
  const std::partial_ordering rounded = real_of(a) <=> real_of(b);
  if (rounded != 0 || fits_double(real_of(a) * 2)) return rounded;
  return (whole_of(a) > whole_of(b)) <=> (whole_of(a) < whole_of(b));
}

struct Add {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (sum_overflows(a, b, a)) fault = faults::overflow;
    return a;
  }
  static double reals(double a, double b, Fault&) { return a + b; }
  static Complex complexes(Complex a, Complex b, Fault&) { return a + b; }
};

struct Subtract {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (difference_overflows(a, b, a)) fault = faults::overflow;
    return a;
  }
  static double reals(double a, double b, Fault&) { return a - b; }
  static Complex complexes(Complex a, Complex b, Fault&) { return a - b; }
};

struct Negate {
  template <class T>
  static T integers(T a, T, Fault& fault) {
    return Subtract::integers(T{0}, a, fault);
  }
  static double reals(double a, double, Fault&) { return -a; }
  static Complex complexes(Complex a, Complex, Fault&) { return -a; }
};

struct Multiply {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    T product = 0;
    if (product_overflows(a, b, product)) fault = faults::overflow;
    return product;
  }
  static double reals(double a, double b, Fault&) { return a * b; }
  static Complex complexes(Complex a, Complex b, Fault&) { return a * b; }
};

struct Divide {
  static double integers(int64_t a, int64_t b, Fault& fault) {
    if (!fits_double(a) || !fits_double(b)) fault = faults::overflow;
    return reals(static_cast<double>(a), static_cast<double>(b), fault);
  }

  /// Rounds once: the quotient is taken to 64 bits or more, and its last tells of a remainder.
  static double integers(Integer a, Integer b, Fault& fault) {
    if (a == 0 || b == 0) return reals(static_cast<double>(a), static_cast<double>(b), fault);
    const auto numerator = static_cast<uint64_t>(a < 0 ? -a : a);
    const auto denominator = static_cast<uint64_t>(b < 0 ? -b : b);
    const int shift = 64 + std::countl_zero(numerator);
    const auto scaled = static_cast<UInt128>(numerator) << shift;
    const auto quotient = scaled / denominator | (scaled % denominator != 0 ? 1 : 0);
    return std::ldexp(static_cast<double>(quotient), -shift) * ((a < 0) == (b < 0) ? 1 : -1);
  }

  static double reals(double a, double b, Fault& fault) {
    return b == 0 ? fail<double>(fault, faults::zero_divisor) : a / b;
  }
  static Complex complexes(Complex a, Complex b, Fault& fault) {
    return b == 0.0 ? fail<Complex>(fault, faults::zero_divisor) : a / b;
  }
};

/// The remainder has the sign of the divisor.
struct Modulo {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (b == 0) return fail<T>(fault, faults::zero_divisor);
    const T remainder = b == -1 ? 0 : a % b;  // the lowest int64 modulo -1 traps
    return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
  }
  static double reals(double a, double b, Fault& fault) {
    if (b == 0) return fail<double>(fault, faults::zero_divisor);
    const double remainder = std::fmod(a, b);
    if (remainder == 0) return std::copysign(0.0, b);
    return (remainder < 0) != (b < 0) ? remainder + b : remainder;
  }
};

struct FloorDivide {
  template <class T>
  static T integers(T a, T b, Fault& fault) {
    if (b == 0) return fail<T>(fault, faults::zero_divisor);
    if (b == -1) return Negate::integers(a, a, fault);
    return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }

  /// Agrees with Modulo, which floor(a / b) would not: 1 // 0.1 is 9.
  static double reals(double a, double b, Fault& fault) {
    if (b == 0) return fail<double>(fault, faults::zero_divisor);
    const double remainder = std::fmod(a, b);
    const bool borrows = remainder != 0 && (remainder < 0) != (b < 0);
    const double nearly_whole = (a - remainder) / b - (borrows ? 1 : 0);
    if (nearly_whole == 0) return std::copysign(0.0, a / b);
    const double below = std::floor(nearly_whole);
    return nearly_whole - below > 0.5 ? below + 1 : below;
  }
};

struct Power {
  template <class T>
  static T by_squaring(T base, T exponent, Fault& fault) {
    T result = 1;
    for (; exponent > 0; exponent /= 2) {
      if (exponent % 2 == 1) result = Multiply::integers(result, base, fault);
      if (exponent > 1) base = Multiply::integers(base, base, fault);
    }
    return result;
  }
  static int64_t integers(int64_t a, int64_t b, Fault& fault) {
    return b < 0 ? fail<int64_t>(fault, faults::fraction) : by_squaring(a, b, fault);
  }
  static Value integers(Integer a, Integer b, Fault& fault) {
    if (b < 0) return reals(static_cast<double>(a), static_cast<double>(b), fault);
    return by_squaring(a, b, fault);
  }
  static double reals(double a, double b, Fault& fault) {
    if (b == 2) return a * a;
    if (a == 0 && b < 0 && std::isfinite(b)) return fail<double>(fault, faults::zero_divisor);
    const double result = std::pow(a, b);
    if (std::isnan(result) && !std::isunordered(a, b)) fault = faults::undefined;
    return result;
  }

  /// Small whole powers are multiplied out, so that 1j ** 2 is exactly -1.
  static Complex complexes(Complex a, Complex b, Fault& fault) {
    if (b.imag() != 0 || std::trunc(b.real()) != b.real() || std::abs(b.real()) > 100) {
      return a == 0.0 && b.real() <= 0 ? fail<Complex>(fault, faults::zero_divisor) : pow(a, b);
    }
    Complex result = 1;
    for (auto left = static_cast<int>(std::abs(b.real())); left > 0; --left) result *= a;
    return b.real() < 0 ? Divide::complexes(1, result, fault) : result;
  }
};

}  // namespace kerndock::expr
