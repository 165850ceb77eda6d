#pragma once

#include <cstdint>

#include "core/number.hpp"
#include "core/source.hpp"

namespace kerndock {

/// The distribution and the seed of a random fill.
struct Distribution {
  enum class Kind {
    uniform,   // from `first` up to, and without, `second`
    normal,    // `first` is the mean and `second` the standard deviation
    integers,  // whole numbers from `first` up to, and without, `second`
  };

  Kind kind = Kind::uniform;
  Number first;
  Number second;
  uint64_t seed = 0;
};

/// Makes an array of random numbers. An element depends only on the distribution, the dtype and its
/// flat index, and not on the platform, the version of Kerndock, or how the reads are split. Bounds
/// that make no sense, or that the dtype cannot hold, are an error here.
SourcePtr random_source(TensorType type, const Distribution& distribution);

}  // namespace kerndock
