#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

// The bytes of array files, made and read without the project's own code.
namespace kerndock::test {

template <class T>
std::string bytes_of(const std::vector<T>& elements) {
  const auto* first = reinterpret_cast<const char*>(elements.data());
  return {first, first + elements.size() * sizeof(T)};
}

template <class T>
std::vector<T> elements_in(const std::string& bytes) {
  if (bytes.size() % sizeof(T) != 0) throw std::runtime_error("the last element is cut short");
  std::vector<T> elements(bytes.size() / sizeof(T));
  std::ranges::copy(bytes, reinterpret_cast<char*>(elements.data()));
  return elements;
}

/// Returns a .npy file with a header of 128 bytes, as in `npy_file("<f4", "(2, 3)", bytes)`.
inline std::string npy_file(const std::string& type, const std::string& shape,
                            const std::string& bytes) {
  std::string header = "{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + "}";
  header.resize(117, ' ');
  return std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n' + bytes;
}

/// Returns the value of a float16, which must be finite.
inline double value_of_float16(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int significand = (bits & 1023) + (exponent > 0 ? 1024 : 0);
  const double magnitude = std::ldexp(significand, std::max(exponent, 1) - 25);
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

/// Returns the elements of a raw file, which must be finite. A complex element gives two numbers.
inline std::vector<double> numbers_in(const std::string& bytes, const std::string& dtype) {
  const auto as = [&]<class T>(T) {
    const std::vector<T> elements = elements_in<T>(bytes);
    return std::vector<double>(elements.begin(), elements.end());
  };
  if (dtype == "int8") return as(int8_t{});
  if (dtype == "int16") return as(int16_t{});
  if (dtype == "int32") return as(int32_t{});
  if (dtype == "int64") return as(int64_t{});
  if (dtype == "uint8" || dtype == "bool") return as(uint8_t{});
  if (dtype == "uint16") return as(uint16_t{});
  if (dtype == "uint32") return as(uint32_t{});
  if (dtype == "uint64") return as(uint64_t{});
  if (dtype == "float32" || dtype == "complex64") return as(float{});
  if (dtype == "float64" || dtype == "complex128") return as(double{});
  if (dtype != "float16" && dtype != "bfloat16") throw std::runtime_error("cannot read " + dtype);
  std::vector<double> numbers;
  for (const uint16_t bits : elements_in<uint16_t>(bytes)) {
    numbers.push_back(dtype == "float16" ? value_of_float16(bits)
                                         : std::bit_cast<float>(uint32_t{bits} << 16));
  }
  return numbers;
}

}  // namespace kerndock::test
