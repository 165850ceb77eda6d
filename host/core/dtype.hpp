#pragma once

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "core/half.hpp"

namespace kerndock {

/// The type of an array's elements.
enum class DType : uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  float8_e4m3,
  float8_e5m2,
  complex64,
  complex128,
};

/// A bool element. Any byte but zero is true, which a C++ bool could not be trusted to hold.
struct Bool {
  uint8_t byte = 0;
};

/// The C++ type of each dtype's elements, in the order of DType.
using ElementTypes = std::tuple<Bool, int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t,
                                uint32_t, uint64_t, Float16, BFloat16, float, double, Float8E4M3,
                                Float8E5M2, std::complex<float>, std::complex<double>>;

/// The family that a dtype belongs to. The values are DLPack's type codes.
enum class DTypeClass : uint8_t {
  signed_integer = 0,
  unsigned_integer = 1,
  floating = 2,
  brain_floating = 4,
  complex = 5,
  boolean = 6,
  float8_e4m3 = 10,
  float8_e5m2 = 12,
};

/// One row of the table `dtypes`.
struct DTypeInfo {
  DType dtype;
  std::string_view name;
  DTypeClass kind;
  size_t size;
  std::string_view aliases;  // separated by commas
  double rtol;               // the default tolerances of a check
  double atol;
};

inline constexpr std::array<DTypeInfo, std::tuple_size_v<ElementTypes>> dtypes{{
    {DType::boolean, "bool", DTypeClass::boolean, 1, "boolean", 0, 0},
    {DType::int8, "int8", DTypeClass::signed_integer, 1, "i8,s8,int8_t,char,signed char", 0, 0},
    {DType::int16, "int16", DTypeClass::signed_integer, 2, "i16,s16,int16_t,short", 0, 0},
    {DType::int32, "int32", DTypeClass::signed_integer, 4, "i32,s32,int32_t,int", 0, 0},
    {DType::int64, "int64", DTypeClass::signed_integer, 8, "i64,s64,int64_t,long,long long", 0, 0},
    {DType::uint8, "uint8", DTypeClass::unsigned_integer, 1, "u8,uint8_t,uchar,unsigned char", 0,
     0},
    {DType::uint16, "uint16", DTypeClass::unsigned_integer, 2, "u16,uint16_t,ushort,unsigned short",
     0, 0},
    {DType::uint32, "uint32", DTypeClass::unsigned_integer, 4,
     "u32,uint32_t,uint,unsigned,unsigned int", 0, 0},
    {DType::uint64, "uint64", DTypeClass::unsigned_integer, 8,
     "u64,uint64_t,size_t,ulong,unsigned long,unsigned long long", 0, 0},
    {DType::float16, "float16", DTypeClass::floating, 2, "f16,fp16,half,__half", 1e-3, 1e-5},
    {DType::bfloat16, "bfloat16", DTypeClass::brain_floating, 2, "bf16,__nv_bfloat16", 1.6e-2,
     1e-5},
    {DType::float32, "float32", DTypeClass::floating, 4, "f32,fp32,float,single", 1e-5, 1e-6},
    {DType::float64, "float64", DTypeClass::floating, 8, "f64,fp64,double", 1e-10, 1e-12},
    {DType::float8_e4m3, "float8_e4m3fn", DTypeClass::float8_e4m3, 1,
     "e4m3,float8_e4m3,f8_e4m3,fp8_e4m3,__nv_fp8_e4m3", 0.125, 0x1p-9},
    {DType::float8_e5m2, "float8_e5m2", DTypeClass::float8_e5m2, 1,
     "e5m2,f8_e5m2,fp8_e5m2,__nv_fp8_e5m2", 0.25, 0x1p-16},
    {DType::complex64, "complex64", DTypeClass::complex, 8, "c64,cufloatcomplex", 1e-5, 1e-6},
    {DType::complex128, "complex128", DTypeClass::complex, 16, "c128,cudoublecomplex", 1e-10,
     1e-12},
}};

constexpr const DTypeInfo& info(DType dtype) { return dtypes[static_cast<size_t>(dtype)]; }
constexpr std::string_view name_of(DType dtype) { return info(dtype).name; }
constexpr size_t size_of(DType dtype) { return info(dtype).size; }

/// True for the integers and bool: the dtypes that are never rounded.
constexpr bool is_exact(DType dtype) { return dtype <= DType::uint64; }
constexpr bool is_complex(DType dtype) { return info(dtype).kind == DTypeClass::complex; }
/// Returns the dtype of a complex dtype's real and imaginary parts.
constexpr DType part_dtype(DType complex) {
  return complex == DType::complex64 ? DType::float32 : DType::float64;
}
/// True for the floats that NumPy has only through the package ml_dtypes.
constexpr bool is_foreign_to_numpy(DType dtype) {
  return dtype == DType::bfloat16 || dtype == DType::float8_e4m3 || dtype == DType::float8_e5m2;
}

/// Finds a dtype by its name or an alias, in any letter case.
std::optional<DType> find_dtype(std::string_view name);
std::optional<DType> find_dtype(DTypeClass kind, size_t size);

/// Finds a dtype as find_dtype() does, but an unknown name is an error.
DType parse_dtype(std::string_view name);

/// Calls `visitor` with a zero element of the dtype's C++ type.
template <size_t Index = 0, class Visitor>
decltype(auto) with_element(DType dtype, Visitor&& visitor) {
  if constexpr (Index + 1 < dtypes.size()) {
    if (static_cast<size_t>(dtype) != Index) return with_element<Index + 1>(dtype, visitor);
  }
  return visitor(std::tuple_element_t<Index, ElementTypes>{});
}

}  // namespace kerndock
