#pragma once

#include <cstdint>
#include <kerndock/call.hpp>
#include <type_traits>

namespace sort {

/// Values are only moved, so dtypes of one size share their kernels.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Both are stable, and an output may be an input.

template <class Key>
void sort_keys(kerndock::Call& call, const Key* keys, int64_t count, Key* out);

template <class Key, class Value>
void sort_pairs(kerndock::Call& call, const Key* keys, const Value* values, int64_t count,
                Key* out_keys, Value* out_values);

}  // namespace sort
