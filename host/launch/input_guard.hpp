#pragma once

#include "launch/bound_step.hpp"

namespace kerndock::launch {

/// Finds out whether one run of a step changes buffers that it is only meant to read, from their
/// checksums before and after. Both the constructor and changed() wait for the device.
class InputGuard {
 public:
  /// `watched` holds indexes into the operands of `bound`, which lie at `addresses`.
  InputGuard(device::Stream& stream, const BoundStep& bound,
             const std::vector<std::byte*>& addresses, const std::vector<size_t>& watched);

  /// Returns the watched operands whose bytes have changed since the constructor ran.
  std::vector<size_t> changed() const;

 private:
  struct Input {
    size_t operand;
    std::span<const std::byte> memory;
    size_t checksum;
  };

  size_t checksum_of(std::span<const std::byte> memory) const;

  device::Stream& stream_;
  std::vector<Input> inputs_;
};

}  // namespace kerndock::launch
