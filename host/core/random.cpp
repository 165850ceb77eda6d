#include "core/random.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>

#include "core/convert.hpp"
#include "core/error.hpp"
#include "core/philox.hpp"
#include "core/wide.hpp"

// Random fills come from the counter-based generator Philox, so any element can be computed without
// those before it. Elements 6 and 7, for example, come from the two 64-bit words that Philox makes
// of the seed and the counter 3. A Sampler turns such words into int64, uint64 or float64 numbers
// of the distribution, which are then converted to the buffer's dtype.
//
// Jobs rely on these bytes for good. No change here may alter a result, not even in its last bit.
namespace kerndock {
namespace {

/// 1, 1/3, 1/5, ...: atanh(x) / x as a series in x^2.
constexpr auto atanh_series = [] {
  std::array<double, 10> terms{};
  for (size_t k = 0; k < terms.size(); ++k) terms[k] = 1 / (2.0 * k + 1);
  return terms;
}();

/// 1, -1/3!, 1/5!, ...: sin(x) / x as a series in x^2.
constexpr auto sine_series = [] {
  std::array<double, 8> terms{1};
  for (size_t k = 1; k < terms.size(); ++k) terms[k] = -terms[k - 1] / (2.0 * k * (2.0 * k + 1));
  return terms;
}();

template <size_t Count>
double polynomial(const std::array<double, Count>& terms, double x) {
  double total = terms.back();
  for (size_t k = Count - 1; k-- > 0;) total = total * x + terms[k];
  return total;
}

/// Takes the natural logarithm of a positive number, which it first splits into a power of two and
/// a factor between sqrt(1/2) and sqrt(2).
double logarithm(double x) {
  constexpr auto root_half = std::bit_cast<int64_t>(std::numbers::sqrt2 / 2);
  const int64_t exponent = (std::bit_cast<int64_t>(x) - root_half) >> 52;
  const auto factor = std::bit_cast<double>(std::bit_cast<int64_t>(x) - (exponent << 52));
  const double ratio = (factor - 1) / (factor + 1);
  return static_cast<double>(exponent) * std::numbers::ln2 +
         2 * ratio * polynomial(atanh_series, ratio * ratio);
}

/// Turns pairs of random words into pairs of standard normal numbers, by Box and Muller's method.
/// It uses only arithmetic that IEEE 754 fixes to the last bit, which libm's functions are not.
void to_gaussians(const uint64_t* words, size_t pairs, double* normals) {
  for (size_t k = 0; k < 2 * pairs; k += 2) {
    const double above_zero = static_cast<double>((words[k] >> 11) + 1) * 0x1p-53;
    const double radius = std::sqrt(0 - 2 * logarithm(above_zero));
    // The top bits give an angle within an eighth of a turn, and the lowest two add quarter turns.
    const double angle = static_cast<double>(static_cast<int64_t>(words[k + 1]) >> 11) *
                         (0x1p-54 * std::numbers::pi);
    const double sine = angle * polynomial(sine_series, angle * angle);
    const double cosine = std::sqrt(1 - sine * sine);
    const std::array sines{sine, cosine, -sine, -cosine};
    normals[k] = radius * sines[(words[k + 1] + 1) % 4];
    normals[k + 1] = radius * sines[words[k + 1] % 4];
  }
}

using Wide = Int128;

/// Each real number, or part of a complex one, takes one 64-bit word of the seed's stream.
constexpr size_t batch_size = 512;
using Words = std::array<uint64_t, batch_size>;

std::array<uint64_t, 2> word_pair(uint64_t seed, uint64_t pair, uint32_t attempt) {
  const auto [a, b, c, d] =
      philox({static_cast<uint32_t>(pair), static_cast<uint32_t>(pair >> 32), attempt, 0},
             {static_cast<uint32_t>(seed), static_cast<uint32_t>(seed >> 32)});
  return {a | uint64_t{b} << 32, c | uint64_t{d} << 32};
}

/// Turns the words from `first` on into numbers of the dtype `drawn`, which is 8 bytes wide.
struct Sampler {
  DType drawn;
  std::function<void(const Words& words, size_t first, void* numbers)> draw;
};

DType part_of(DType dtype) {
  return is_complex(dtype) ? *find_dtype(DTypeClass::floating, size_of(dtype) / 2) : dtype;
}

double nearest(double value, DType dtype) { return to_double(rounded(value, dtype)); }

double finite(const Number& number, DType dtype) {
  if (!std::isfinite(nearest(to_double(number), dtype))) {
    throw input_error("{} is not a finite {}", to_string(number), name_of(dtype));
  }
  return to_double(number);
}

/// Returns the greatest number of a float dtype that is less than `bound`.
double next_below(double bound, DType dtype) {
  const double near = nearest(bound, dtype);
  if (near < bound) return near;
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  store_element(near == 0 ? -0.0 : near, dtype, element.data());
  // The bits of a float, read as an integer, count its steps away from zero.
  const uint64_t bits = std::bit_cast<uint64_t>(element) + (near > 0 ? -1 : 1);
  element = std::bit_cast<decltype(element)>(bits);
  return to_double(load_element(dtype, element.data()));
}

Sampler uniform(const Distribution& distribution, DType dtype) {
  const double low = finite(distribution.first, dtype);
  const double high = finite(distribution.second, dtype);
  // Rounding to the dtype must not step over a bound.
  const double near = nearest(low, dtype);
  const double least = near >= low ? near : -next_below(-low, dtype);
  const double most = next_below(high, dtype);
  if (least > most) {
    throw input_error("no {} is at least {} and below {}; give the bounds as [low, high]",
                      name_of(dtype), low, high);
  }
  if (!std::isfinite(high - low)) throw input_error("{} and {} are too far apart", low, high);
  return {DType::float64, [=](const Words& words, size_t, void* numbers) {
            std::ranges::transform(words, static_cast<double*>(numbers), [=](uint64_t word) {
              const double fraction = static_cast<double>(word >> 11) * 0x1p-53;
              return std::min(std::max(low + fraction * (high - low), least), most);
            });
          }};
}

Sampler normal(const Distribution& distribution, DType dtype) {
  const double mean = finite(distribution.first, dtype);
  const double deviation = finite(distribution.second, dtype);
  if (deviation < 0) {
    throw input_error("the deviation {} is negative; give [mean, deviation]", deviation);
  }
  return {DType::float64, [=](const Words& words, size_t, void* numbers) {
            auto* normals = static_cast<double*>(numbers);
            to_gaussians(words.data(), batch_size / 2, normals);
            for (size_t k = 0; k < batch_size; ++k) normals[k] = mean + deviation * normals[k];
          }};
}

Wide whole(const Number& bound) {
  const double value = to_double(bound);
  if (std::trunc(value) != value || value < -0x1p63 || value > 0x1p64) {
    throw input_error("the bound {} is not a whole number of at most 64 bits", value);
  }
  return std::visit([](auto exact) { return static_cast<Wide>(exact); }, bound);
}

void check_holds(Wide value, DType drawn, DType dtype) {
  const Number number =
      value < 0 ? static_cast<int64_t>(value) : unsigned_number(static_cast<uint64_t>(value));
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  store_element(number, dtype, element.data());
  store_element(number, drawn, element.data());
  if (!is_exact(dtype)) finite(number, dtype);
}

Sampler integers(const Distribution& distribution, DType dtype) {
  const Wide low = whole(distribution.first);
  const Wide high = whole(distribution.second);
  if (low >= high) {
    throw input_error("no integer is at least {} and below {}; give the bounds as [low, high]", low,
                      high);
  }
  const DType drawn = low < 0 ? DType::int64 : DType::uint64;
  check_holds(low, drawn, dtype);
  check_holds(high - 1, drawn, dtype);
  const auto span = static_cast<UInt128>(high - low);
  // Lemire's method: a word whose product ends below this would favour some integers.
  const auto unfair = static_cast<uint64_t>((UInt128{1} << 64) % span);
  const auto least = static_cast<uint64_t>(low < 0 ? low + (Wide{1} << 64) : low);
  return {drawn, [=, seed = distribution.seed](const Words& words, size_t first, void* numbers) {
            for (size_t k = 0; k < batch_size; ++k) {
              auto product = words[k] * span;
              for (uint32_t attempt = 1; (product & UINT64_MAX) < unfair; ++attempt) {
                product = word_pair(seed, (first + k) / 2, attempt)[k % 2] * span;
              }
              static_cast<uint64_t*>(numbers)[k] = least + static_cast<uint64_t>(product >> 64);
            }
          }};
}

class RandomSource final : public Source {
 public:
  RandomSource(TensorType type, uint64_t seed, Sampler sampler)
      : Source(std::move(type)), seed_(seed), sampler_(std::move(sampler)) {}

  void read(size_t first, size_t count, void* to) const override {
    const DType part = part_of(type().dtype);
    const size_t parts = size_of(type().dtype) / size_of(part);
    const size_t end = (first + count) * parts;
    auto* next = static_cast<std::byte*>(to);
    Words words;
    alignas(Words) std::array<std::byte, sizeof(Words)> numbers;
    for (size_t position = first * parts; position < end;) {
      const size_t start = position - position % 2;
      for (size_t k = 0; k < batch_size; k += 2) {
        std::ranges::copy(word_pair(seed_, (start + k) / 2, 0), &words[k]);
      }
      sampler_.draw(words, start, numbers.data());
      const size_t length = std::min(end, start + batch_size) - position;
      convert(sampler_.drawn, &numbers[(position - start) * sizeof(uint64_t)], part, next, length);
      next += length * size_of(part);
      position += length;
    }
  }

 private:
  uint64_t seed_;
  Sampler sampler_;
};

}  // namespace

SourcePtr random_source(TensorType type, const Distribution& distribution) {
  if (is_exact(type.dtype) && distribution.kind != Distribution::Kind::integers) {
    throw input_error(
        "\"uniform\" and \"normal\" give fractions, which {} cannot hold; use "
        "\"integers\", or a float dtype",
        name_of(type.dtype));
  }
  constexpr std::array samplers{uniform, normal, integers};  // in the order of Kind
  Sampler sampler =
      samplers[static_cast<size_t>(distribution.kind)](distribution, part_of(type.dtype));
  return std::make_shared<RandomSource>(std::move(type), distribution.seed, std::move(sampler));
}

}  // namespace kerndock
