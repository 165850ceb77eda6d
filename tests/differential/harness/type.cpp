#include "harness/type.hpp"

#include <bit>

#include "core/error.hpp"
#include "core/half.hpp"

namespace kerndock::differential {
namespace {

constexpr Type types[] = {
    {"pred", "pred", 1},        {"b8", "b16", 8},       {"u8", "b16", 8},
    {"s8", "b16", 8},           {"b16", "b16", 16},     {"u16", "u16", 16},
    {"s16", "s16", 16},         {"b32", "b32", 32},     {"u32", "u32", 32},
    {"s32", "s32", 32},         {"b64", "b64", 64},     {"u64", "u64", 64},
    {"s64", "s64", 64},         {"f16", "b16", 16, 5},  {"bf16", "b16", 16, 8},
    {"f32", "f32", 32, 8},      {"f64", "f64", 64, 11}, {"f16x2", "b32", 16, 5, 2},
    {"bf16x2", "b32", 16, 8, 2}};

}  // namespace

uint64_t Type::encode(double number) const {
  if (bits == 64) return std::bit_cast<uint64_t>(number);
  if (bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(number));
  return exponent_bits == 5 ? Float16::from(number).bits : BFloat16::from(number).bits;
}

double Type::decode(uint64_t value) const {
  if (bits == 64) return std::bit_cast<double>(value);
  if (bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(value));
  const auto half = static_cast<uint16_t>(value);
  return exponent_bits == 5 ? static_cast<float>(Float16{half})
                            : static_cast<float>(BFloat16{half});
}

std::string Type::show(uint64_t value) const {
  if (!is_float()) return fmt::format("{:#x}", value);
  const std::string high = lanes == 2 ? fmt::format("{:.9g} | ", decode(lane(value, 1))) : "";
  return fmt::format("0x{:0{}x} ({}{:.{}g})", value, bits * lanes / 4, high, decode(lane(value, 0)),
                     bits == 64 ? 17 : 9);
}

const Type& type_named(std::string_view name) {
  for (const Type& type : types) {
    if (type.name == name) return type;
  }
  throw input_error("unknown type \"{}\"", name);
}

}  // namespace kerndock::differential
