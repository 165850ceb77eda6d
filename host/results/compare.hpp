#pragma once

#include "core/source.hpp"
#include "platform/thread_pool.hpp"
#include "results/report.hpp"

namespace kerndock::results {

/// How far a float may be from its expected value. See compare().
struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = false;
};

/// Returns the elements of `rounded` in the wider dtype of `unrounded`, except that a finite number
/// which rounding made infinite gets its finite value back.
SourcePtr without_overflow(SourcePtr rounded, SourcePtr unrounded);

/// Compares two sources of the same dtype. Integers must be equal, and floats pass if |got - want|
/// <= atol + rtol * |want|. An infinity matches only the same infinity.
CheckReport compare(const Source& got, const Source& want, const Tolerance& tolerance,
                    platform::ThreadPool& pool);

}  // namespace kerndock::results
