#pragma once

#include "core/source.hpp"
#include "platform/thread_pool.hpp"
#include "results/report.hpp"

namespace kerndock::results {

struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = false;
};

/// The elements of `rounded` in the wider dtype of `unrounded`, except that a finite number which
/// rounding has made infinite has its finite value again.
SourcePtr without_overflow(SourcePtr rounded, SourcePtr unrounded);

/// Integers must be equal; floats pass if |got - want| <= atol + rtol * |want|.
/// An infinity matches only the same infinity. The sources have one dtype.
CheckReport compare(const Source& got, const Source& want, const Tolerance& tolerance,
                    platform::ThreadPool& pool);

}  // namespace kerndock::results
