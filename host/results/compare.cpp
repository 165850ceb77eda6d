#include "results/compare.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <mutex>
#include <span>

#include "core/number.hpp"
#include "core/text.hpp"
#include "core/widen.hpp"

namespace kerndock::results {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// A summary of the mismatches among some elements.
struct Tally {
  size_t mismatches = 0;
  size_t worst_index = 0;
  /// The most by which a difference exceeds what rtol allows.
  double worst = -1;
  /// The rtol with which all elements would pass, if atol stays as it is.
  double needed_rtol = 0;
  bool worst_is_both_nan = false;
  bool expects_infinity = false;

  void add(const Tally& other) {
    mismatches += other.mismatches;
    expects_infinity = expects_infinity || other.expects_infinity;
    needed_rtol = std::max(needed_rtol, other.needed_rtol);
    if (other.worst > worst || (other.worst == worst && other.worst_index < worst_index)) {
      worst = other.worst;
      worst_index = other.worst_index;
      worst_is_both_nan = other.worst_is_both_nan;
    }
  }
};

template <class T>
void judge(T got, T want, size_t index, const Tolerance& tolerance, Tally& tally) {
  if constexpr (!std::is_integral_v<T>) {
    if (std::isinf(std::real(want)) || std::isinf(std::imag(want))) tally.expects_infinity = true;
  }
  if (got == want) return;
  if constexpr (std::is_integral_v<T>) {
    const auto apart =
        static_cast<uint64_t>(std::max(got, want)) - static_cast<uint64_t>(std::min(got, want));
    tally.add({1, index, static_cast<double>(apart)});
  } else {
    const double difference = std::abs(got - want);
    const double size = std::abs(want);
    if (!std::isfinite(difference)) {
      const bool both_nan = got != got && want != want;  // NOLINT(misc-redundant-expression)
      if (!both_nan || !tolerance.equal_nan) tally.add({1, index, infinity, infinity, both_nan});
    } else if (difference > tolerance.atol + tolerance.rtol * size) {
      tally.add(
          {1, index, difference - tolerance.rtol * size, (difference - tolerance.atol) / size});
    }
  }
}

template <class T>
Tally compare_piece(const Source& got, const Source& want, size_t first, size_t count,
                    const Tolerance& tolerance) {
  const auto gots = std::make_unique_for_overwrite<T[]>(count);
  const auto wants = std::make_unique_for_overwrite<T[]>(count);
  got.read(first, count, gots.get());
  want.read(first, count, wants.get());
  Tally tally;
  for (size_t at = 0; at < count; ++at) {
    judge(widen(gots[at]), widen(wants[at]), first + at, tolerance, tally);
  }
  return tally;
}

/// Formats `value` with two significant digits, rounded up.
std::string rounded_up(double value) {
  const double unit = std::pow(10, std::floor(std::log10(value)) - 1);
  return fmt::format("{:.2g}", (std::floor(value / unit * (1 + 1e-9)) + 1) * unit);
}

/// Says which change of tolerance would make a failed check pass.
std::string remedy(const Tally& tally) {
  if (tally.worst_is_both_nan) return "NaN fails unless \"equal_nan\" is true";
  if (!std::isfinite(tally.worst)) return "no tolerance would pass";
  return fmt::format(
      "\"atol\": {}{} would pass", rounded_up(tally.worst),
      std::isfinite(tally.needed_rtol) ? " or \"rtol\": " + rounded_up(tally.needed_rtol) : "");
}

std::string element_text(const Source& source, size_t index) {
  std::complex<double> element;
  source.read(index, 1, &element);
  return format_element(source.type().dtype, &element);
}

/// The source that without_overflow() returns.
class WithoutOverflow final : public Source {
 public:
  WithoutOverflow(SourcePtr widened, SourcePtr unrounded)
      : Source(widened->type()), widened_(std::move(widened)), unrounded_(std::move(unrounded)) {}

  /// The two parts of a complex number overflow separately.
  void read(size_t first, size_t count, void* to) const override {
    widened_->read(first, count, to);
    const std::span parts(static_cast<double*>(to), count * size_of(type().dtype) / sizeof(double));
    if (std::ranges::none_of(parts, [](double part) { return std::isinf(part); })) return;
    std::vector<double> unrounded(parts.size());
    unrounded_->read(first, count, unrounded.data());
    for (size_t index = 0; index < parts.size(); ++index) {
      if (std::isinf(parts[index])) parts[index] = unrounded[index];
    }
  }

 private:
  SourcePtr widened_;
  SourcePtr unrounded_;
};

}  // namespace

SourcePtr without_overflow(SourcePtr rounded, SourcePtr unrounded) {
  const TensorType wide{unrounded->type().dtype, rounded->type().shape};
  return std::make_shared<WithoutOverflow>(recast(std::move(rounded), wide), std::move(unrounded));
}

CheckReport compare(const Source& got, const Source& want, const Tolerance& tolerance,
                    platform::ThreadPool& pool) {
  const TensorType& type = got.type();
  CheckReport report{.elements = type.size()};
  if (want.type().size() != type.size()) {
    report.mismatches = std::max(type.size(), want.type().size());
    report.failure = fmt::format("it has {}, and should have {}", plural(type.size(), "element"),
                                 want.type().size());
    return report;
  }

  std::mutex mutex;
  Tally total;
  pool.for_ranges(type.size(), piece_bytes / size_of(type.dtype), [&](size_t first, size_t count) {
    const Tally tally = with_element(type.dtype, [&]<class T>(T) {
      return compare_piece<T>(got, want, first, count, tolerance);
    });
    const std::scoped_lock lock(mutex);
    total.add(tally);
  });
  report.expects_infinity = total.expects_infinity;
  if (total.mismatches == 0) return report;

  report.mismatches = total.mismatches;
  report.worst_index = total.worst_index;
  report.got = element_text(got, total.worst_index);
  report.want = element_text(want, total.worst_index);
  const std::string position =
      type.shape.size() > 1 ? " " + to_string(unravel(total.worst_index, type.shape)) : "";
  report.failure = fmt::format(
      "{} of {} differ; the worst, at index {}{}, is {} and should be {}; {}", total.mismatches,
      plural(type.size(), "element"), total.worst_index, position, report.got, report.want,
      is_exact(type.dtype) ? "integers must match exactly" : remedy(total));
  return report;
}

}  // namespace kerndock::results
