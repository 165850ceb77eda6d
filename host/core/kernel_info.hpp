#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace kerndock {

/// One parameter of a kernel, as its compiled code declares it.
struct KernelParameter {
  size_t size = 0;
  size_t alignment = 1;
  /// The PTX type, such as "u64" or "f32". A struct by value is an array, such as "b8[24]". It is
  /// empty for machine code, which tells only the size.
  std::string type;
};

/// What a kernel's compiled code says about how to launch it.
struct KernelInfo {
  /// The mangled name.
  std::string name;
  std::vector<KernelParameter> parameters;
  /// The bytes of shared memory that the kernel declares itself.
  size_t static_shared = 0;
  /// The most threads that one of its blocks may have.
  uint32_t max_threads = 1024;
  /// The architecture of its PTX, such as 80 for sm_80.
  int target = 0;
};

}  // namespace kerndock
