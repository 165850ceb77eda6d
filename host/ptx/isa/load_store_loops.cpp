// A warp whose lanes all stay in the region that the instruction touched last is served here, by
// vector moves where its addresses allow. Anything else takes the general way, through a Transfer.

#include <cstring>

#include "ptx/isa/accesses.hpp"
#include "ptx/isa/op.hpp"
#include "ptx/link/windows.hpp"
#include "ptx/run/transfer.hpp"

namespace kerndock::ptx {
namespace {

template <class T>
Storage<T> read(const std::byte* memory) {
  T value;
  std::memcpy(&value, memory, sizeof value);
  return to_storage(value);
}

template <class T>
void write(std::byte* memory, Storage<T> stored) {
  const auto value = static_cast<T>(stored);
  std::memcpy(memory, &value, sizeof value);
}

/// The values of a base register for which an access lies in the hinted region.
template <class Base>
class Window {
 public:
  Window(Block& block, const Access& access) : bytes_(access.bytes()) {
    const Region& region = *block.regions.hint(access);
    if (!region.host || region.bytes < bytes_ || block.watch) return;
    if (access.is_strong()) return;
    host = region.host;
    origin = region.start - window_of(access.space) - access.offset;
    last_ = region.bytes - bytes_;
  }

  bool holds_run(Base first, uint32_t lanes, uint32_t step) const {
    const Base offset = first - origin;
    return offset <= last_ && (lanes - 1) * step <= last_ - offset && (offset & (bytes_ - 1)) == 0;
  }

  /// Fills `offsets`, with 0 for idle lanes. False if any is outside or misaligned.
  bool find_offsets(const Base* bases, uint32_t lanes, WarpOf<Base>& offsets) const {
    Base outside = 0;
    Base all = 0;
    for (uint32_t i = 0; i < warp_size; ++i) {
      const Base offset = (bases[i] - origin) & ((lanes & lane_bit[i]) != 0 ? ~Base{0} : 0);
      offsets[i] = offset;
      all |= offset;
      outside |= last_ - offset;
    }
    return (all | outside) >> (bits_of<Base> - 1) == 0 && (all & (bytes_ - 1)) == 0;
  }

  std::byte* host = nullptr;  // null if nothing may take the short way
  Base origin = 0;

 private:
  Base last_ = 0;
  uint32_t bytes_;
};

/// Whether the addresses of N lanes rise by `Step` from each to the next.
template <uint32_t N, uint32_t Step, class Base>
bool rises_by(const Base* bases) {
  static constexpr auto steps = [] {
    std::array<Base, N> all{};
    for (uint32_t i = 0; i < N; ++i) all[i] = i * Step;
    return all;
  }();
  Base different = 0;
#pragma GCC unroll 1
  for (uint32_t i = 0; i < N; ++i) different |= (bases[i] - steps[i]) ^ bases[0];
  return different == 0;
}

template <uint32_t N, class T, class Base>
bool load_run(const Window<Base>& window, const Base* bases, Storage<T>* __restrict values) {
  const Base first = bases[0];
  if (bases[N - 1] == first) {
    if (!rises_by<N, 0>(bases) || !window.holds_run(first, N, 0)) return false;
    const Storage<T> value = read<T>(window.host + Base(first - window.origin));
    for (uint32_t i = 0; i < N; ++i) values[i] = value;
    return true;
  }
  if (!rises_by<N, sizeof(T)>(bases) || !window.holds_run(first, N, sizeof(T))) return false;
  const std::byte* memory = window.host + Base(first - window.origin);
  for (uint32_t i = 0; i < N; ++i) values[i] = read<T>(memory + i * sizeof(T));
  return true;
}

template <class T>
[[gnu::noinline]] void load_anywhere(Block& block, const Instruction& instruction, uint32_t warp,
                                     uint32_t lanes) {
  const Transfer transfer = transfer_at(block, instruction, instruction.input(0), warp, lanes);
  WarpBytes data;
  read_lanes(block, transfer, data);
  for (uint32_t k = 0; k < instruction.output_count; ++k) {
    Storage<T>* values = block.registers.column<Storage<T>>(instruction.output(k))[warp];
    for (const uint32_t lane : Bits(lanes)) {
      values[lane] = read<T>(&data[lane * transfer.bytes + k * sizeof(T)]);
    }
  }
}

template <class T>
[[gnu::noinline]] void store_anywhere(Block& block, const Instruction& instruction, uint32_t warp,
                                      uint32_t lanes) {
  const Transfer transfer = transfer_at(block, instruction, instruction.input(0), warp, lanes);
  WarpBytes data;
  for (uint32_t k = 0; k < instruction.access.count; ++k) {
    const Storage<T>* values = block.registers.column<Storage<T>>(instruction.input(1 + k))[warp];
    for (const uint32_t lane : Bits(lanes)) {
      write<T>(&data[lane * transfer.bytes + k * sizeof(T)], values[lane]);
    }
  }
  write_lanes(block, transfer, data);
}

template <class T, class Base>
void load(Block& block, const Instruction& instruction, const Lanes& lanes) {
  constexpr uint32_t half = warp_size / 2;  // a row of a 16 x 16 block
  const uint32_t count = instruction.output_count;
  const auto bases = block.registers.column<Base>(instruction.input(0));
  const auto first_output = block.registers.column<Storage<T>>(instruction.output());
  Window<Base> window(block, instruction.access);
  for (const uint32_t warp : lanes.warps()) {
    if (window.host && lanes[warp] == all_lanes && count == 1 &&
        load_run<half, T>(window, bases[warp], first_output[warp]) &&
        load_run<half, T>(window, bases[warp] + half, first_output[warp] + half)) {
      continue;
    }
    WarpOf<Base> offsets;
    if (!window.host || !window.find_offsets(bases[warp], lanes[warp], offsets)) {
      load_anywhere<T>(block, instruction, warp, lanes[warp]);
      window = {block, instruction.access};
      continue;
    }
    for (uint32_t k = 0; k < count; ++k) {
      Storage<T>* values = block.registers.column<Storage<T>>(instruction.output(k))[warp];
      const std::byte* memory = window.host + k * sizeof(T);
      for (const uint32_t lane : Bits(lanes[warp])) values[lane] = read<T>(memory + offsets[lane]);
    }
  }
}

template <class T, class Base>
void store(Block& block, const Instruction& instruction, const Lanes& lanes) {
  const uint32_t count = instruction.access.count;
  const auto bases = block.registers.column<Base>(instruction.input(0));
  const auto first_input = block.registers.column<Storage<T>>(instruction.input(1));
  Window<Base> window(block, instruction.access);
  block.progressed |= window.host != nullptr;
  for (const uint32_t warp : lanes.warps()) {
    const Base* addresses = bases[warp];
    if (window.host && lanes[warp] == all_lanes && count == 1 &&
        rises_by<warp_size, sizeof(T)>(addresses) &&
        window.holds_run(addresses[0], warp_size, sizeof(T))) {
      std::byte* memory = window.host + Base(addresses[0] - window.origin);
      const Storage<T>* values = first_input[warp];
      KERNDOCK_LANES_ARE_INDEPENDENT
      for (uint32_t i = 0; i < warp_size; ++i) write<T>(memory + i * sizeof(T), values[i]);
      continue;
    }
    WarpOf<Base> offsets;
    if (!window.host || !window.find_offsets(addresses, lanes[warp], offsets)) {
      store_anywhere<T>(block, instruction, warp, lanes[warp]);
      window = {block, instruction.access};
      continue;
    }
    for (uint32_t k = 0; k < count; ++k) {
      const Storage<T>* values = block.registers.column<Storage<T>>(instruction.input(1 + k))[warp];
      std::byte* memory = window.host + k * sizeof(T);
      for (const uint32_t lane : Bits(lanes[warp])) write<T>(memory + offsets[lane], values[lane]);
    }
  }
}

template <class T>
Handler load_of(Kind base) {
  return base == Kind::wide ? for_this_processor<load<T, uint64_t>>()
                            : for_this_processor<load<T, uint32_t>>();
}

template <class T>
Handler store_of(Kind base) {
  return base == Kind::wide ? for_this_processor<store<T, uint64_t>>()
                            : for_this_processor<store<T, uint32_t>>();
}

}  // namespace

Handler load_handler(Kind base, const Access& access) {
  if (access.element == 1) return access.is_signed ? load_of<int8_t>(base) : load_of<uint8_t>(base);
  if (access.element == 2)
    return access.is_signed ? load_of<int16_t>(base) : load_of<uint16_t>(base);
  return access.element == 4 ? load_of<uint32_t>(base) : load_of<uint64_t>(base);
}

Handler store_handler(Kind base, const Access& access) {
  if (access.element == 1) return store_of<uint8_t>(base);
  if (access.element == 2) return store_of<uint16_t>(base);
  return access.element == 4 ? store_of<uint32_t>(base) : store_of<uint64_t>(base);
}

}  // namespace kerndock::ptx
