#pragma once

#include "core/source.hpp"
#include "engine/report.hpp"
#include "platform/thread_pool.hpp"

namespace kerndock::engine {

struct Tolerance {
  double rtol = 0;
  double atol = 0;
  bool equal_nan = false;
};

/// Integers must be equal; floats pass if |got - want| <= atol + rtol * |want|.
/// The sources have one dtype.
CheckReport compare(const Source& got, const Source& want, const Tolerance& tolerance,
                    platform::ThreadPool& pool);

}  // namespace kerndock::engine
