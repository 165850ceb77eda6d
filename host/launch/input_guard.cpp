#include "launch/input_guard.hpp"

#include <algorithm>

#include "core/source.hpp"

namespace kerndock::launch {

InputGuard::InputGuard(device::Stream& stream, const BoundStep& bound,
                       const std::vector<std::byte*>& addresses, const std::vector<size_t>& watched)
    : stream_(stream) {
  for (const size_t operand : watched) {
    const std::span memory(addresses[operand], bound.operands[operand].type.bytes());
    inputs_.push_back({operand, memory, checksum_of(memory)});
  }
}

std::vector<size_t> InputGuard::changed() const {
  std::vector<size_t> operands;
  for (const Input& input : inputs_) {
    if (checksum_of(input.memory) != input.checksum) operands.push_back(input.operand);
  }
  return operands;
}

size_t InputGuard::checksum_of(std::span<const std::byte> memory) const {
  stream_.synchronize();
  size_t checksum = 0;
  std::string piece;
  for (size_t done = 0; done < memory.size(); done += piece.size()) {
    piece.resize(std::min(piece_bytes, memory.size() - done));
    stream_.device().download(&memory[done], piece.size(), piece.data());
    checksum = checksum * 31 + std::hash<std::string>()(piece);
  }
  return checksum;
}

}  // namespace kerndock::launch
