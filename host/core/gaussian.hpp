#pragma once

#include <cstddef>
#include <cstdint>

namespace kerndock {

/// Turns pairs of random words into pairs of standard normal numbers, by Box and Muller's method.
/// It uses only arithmetic that IEEE 754 fixes to the last bit, which libm's functions are not.
void to_gaussians(const uint64_t* words, size_t pairs, double* normals);

}  // namespace kerndock
