/// Thrust and CUB on a call's stream and scratch memory.
#pragma once

#include <thrust/system/cuda/execution_policy.h>

#include <kerndock/call.hpp>

namespace kerndock {

/// A Thrust allocator of scratch memory.
struct ScratchAllocator {
  using value_type = char;

  char* allocate(std::ptrdiff_t bytes) const { return call->scratch<char>(bytes); }
  void deallocate(char* /*address*/, size_t /*bytes*/) const {}

  Call* call;
};

/// `thrust::sort(kerndock::thrust_policy(call), x.begin(), x.end())`
inline auto thrust_policy(Call& call) {
  return thrust::cuda::par_nosync(ScratchAllocator{&call}).on(call.stream());
}

/// Calls a device-wide CUB algorithm twice, as CUB wants: to size its temporary storage, and to
/// run. `algorithm` is `cudaError_t(void* storage, size_t& bytes)`.
template <class Algorithm>
void with_scratch(Call& call, Algorithm algorithm) {
  size_t bytes = 0;
  check(algorithm(nullptr, bytes));
  check(algorithm(call.scratch<char>(static_cast<int64_t>(bytes)), bytes));
}

}  // namespace kerndock
