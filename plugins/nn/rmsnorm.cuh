/// RMSNorm along the last axis, and its gradient. With r = 1 / sqrt(mean(x^2) + eps):
///
///     out = x * r * weight
///     grad_x = r * (grad_out * weight - x * r^2 * mean(grad_out * weight * x))
///     grad_weight = the sum over all rows of grad_out * x * r
#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "rows.cuh"

namespace nn {

using kerndock::Call;
using kerndock::In;
using kerndock::Out;
using kerndock::Strided;

template <class T, int Width>
__device__ Wide<T> sum_of_squares(const Pack<T, Width>& pack) {
  Wide<T> sum = 0;
  for (const T item : pack.items) sum += Wide<T>(item) * Wide<T>(item);
  return sum;
}

template <class T, int Width>
__global__ void __launch_bounds__(largest_block)
    rmsnorm_kernel(Rows<const T> x, const T* __restrict__ weight, T* __restrict__ out,
                   int64_t packs, Wide<T> eps) {
  __shared__ Wide<T> partials[warp_size];
  const T* row = x.row(blockIdx.x);
  out += blockIdx.x * packs * Width;
  const int64_t first_unkept = threadIdx.x + kept_packs * blockDim.x;

  Pack<T, Width> kept[kept_packs] = {};
#pragma unroll
  for (int k = 0; k < kept_packs; ++k) {
    const int pack = threadIdx.x + k * blockDim.x;
    if (pack < packs) kept[k] = load_streaming<Width>(row, pack, x.step);
  }
  Wide<T> squares = 0;
#pragma unroll
  for (const Pack<T, Width>& pack : kept) squares += sum_of_squares(pack);
#pragma unroll 1
  for (int64_t pack = first_unkept; pack < packs; pack += blockDim.x) {
    squares += sum_of_squares(load<Width>(row, pack, x.step));
  }
  squares = combine_in_block(squares, Sum(), partials);
  const Wide<T> scale = rsqrt(squares / Wide<T>(packs * Width) + eps);

  const auto write = [&](int64_t pack, Pack<T, Width> values) {
    if (weight == nullptr) {
      for (T& item : values.items) item = T(Wide<T>(item) * scale);
    } else {
      const Pack<T, Width> factors = load<Width>(weight, pack);
      for (int i = 0; i < Width; ++i) {
        values.items[i] = T(Wide<T>(values.items[i]) * scale * Wide<T>(factors.items[i]));
      }
    }
    store_streaming(out, pack, values);
  };
#pragma unroll
  for (int k = 0; k < kept_packs; ++k) {
    const int pack = threadIdx.x + k * blockDim.x;
    if (pack < packs) write(pack, kept[k]);
  }
#pragma unroll 1
  for (int64_t pack = first_unkept; pack < packs; pack += blockDim.x) {
    write(pack, load<Width>(row, pack, x.step));
  }
}

template <class T>
void rmsnorm(Call& call, Strided<In<T>> x, std::optional<In<T>> weight, double eps, Out<T> out) {
  constexpr int width = full_width<T>;
  const int64_t columns = x.shape().back();
  const Rows<const T> rows = rows_of(x);
  const T* factors = weight ? weight->data() : nullptr;
  const bool uses_packs = columns % width == 0 && rows.holds_packs(width) &&
                          is_aligned(factors, width) && is_aligned(out.data(), width);
  const int64_t packs = uses_packs ? columns / width : columns;
  const auto [grid, block] = launch_for_rows(call, x.size() / columns, packs);
  auto* const kernel = uses_packs ? rmsnorm_kernel<T, width> : rmsnorm_kernel<T, 1>;
  kernel<<<grid, block, 0, call.stream()>>>(rows, factors, out.data(), packs, eps);
}

/// Writes grad_x, and each row's r to `scales` unless that is null.
template <class T>
__global__ void __launch_bounds__(largest_block)
    rmsnorm_gradient_kernel(const T* grad_out, const T* x, const T* weight, T* grad_x,
                            Wide<T>* scales, int64_t columns, Wide<T> eps) {
  __shared__ Wide<T> partials[2][warp_size];
  const int64_t start = blockIdx.x * columns;
  const auto weighted = [&](int64_t column) {
    return Wide<T>(grad_out[start + column]) * (weight != nullptr ? Wide<T>(weight[column]) : 1);
  };
  Wide<T> squares = 0;
  Wide<T> products = 0;
  for (int64_t column = threadIdx.x; column < columns; column += blockDim.x) {
    const auto value = Wide<T>(x[start + column]);
    squares += value * value;
    products += weighted(column) * value;
  }
  const Wide<T> scale = rsqrt(combine_in_block(squares, Sum(), partials[0]) / columns + eps);
  const Wide<T> slope = combine_in_block(products, Sum(), partials[1]) / columns * scale * scale;
  if (scales != nullptr && threadIdx.x == 0) scales[blockIdx.x] = scale;
  for (int64_t column = threadIdx.x; column < columns; column += blockDim.x) {
    grad_x[start + column] = T(scale * (weighted(column) - Wide<T>(x[start + column]) * slope));
  }
}

/// Sums grad_out * x * r over every gridDim.y-th row. Two passes without atomics give the same sum
/// on every run.
template <class T>
__global__ void sum_rows_kernel(const T* grad_out, const T* x, const Wide<T>* scales, Wide<T>* sums,
                                int64_t rows, int64_t columns) {
  const int64_t column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (column >= columns) return;
  Wide<T> sum = 0;
  for (int64_t row = blockIdx.y; row < rows; row += gridDim.y) {
    const int64_t index = row * columns + column;
    sum += Wide<T>(grad_out[index]) * Wide<T>(x[index]) * scales[row];
  }
  sums[blockIdx.y * columns + column] = sum;
}

template <class T>
__global__ void finish_sums_kernel(const Wide<T>* sums, T* out, int count, int64_t columns) {
  const int64_t column = blockIdx.x * int64_t{blockDim.x} + threadIdx.x;
  if (column >= columns) return;
  Wide<T> sum = 0;
  for (int part = 0; part < count; ++part) sum += sums[part * columns + column];
  out[column] = T(sum);
}

template <class T>
void rmsnorm_gradient(Call& call, In<T> grad_out, In<T> x, std::optional<In<T>> weight, double eps,
                      Out<T> grad_x, std::optional<Out<T>> grad_weight) {
  const int64_t columns = x.shape().back();
  const int64_t rows = x.size() / columns;
  Wide<T>* scales = grad_weight ? call.scratch<Wide<T>>(rows) : nullptr;
  if (rows > 0) {
    const auto [grid, block] = launch_for_rows(call, rows, columns / 2);
    rmsnorm_gradient_kernel<T><<<grid, block, 0, call.stream()>>>(
        grad_out.data(), x.data(), weight ? weight->data() : nullptr, grad_x.data(), scales,
        columns, eps);
  }
  if (!grad_weight) return;
  constexpr int64_t threads = 128;
  const auto parts = static_cast<int>(std::clamp<int64_t>(rows / 32, 1, 256));
  const auto blocks = static_cast<unsigned>(kerndock::ceil_div(columns, threads));
  auto* sums = call.scratch<Wide<T>>(parts * columns);
  sum_rows_kernel<T><<<dim3(blocks, parts), threads, 0, call.stream()>>>(
      grad_out.data(), x.data(), scales, sums, rows, columns);
  finish_sums_kernel<T>
      <<<blocks, threads, 0, call.stream()>>>(sums, grad_weight->data(), parts, columns);
}

/// Returns r for the row that starts at the element `start`.
template <class Tensor>
double scale_on_host(const Tensor& x, int64_t start, int64_t columns, double eps) {
  double squares = 0;
  for (int64_t i = start; i < start + columns; ++i) squares += std::pow(to_double(x[i]), 2);
  return 1 / std::sqrt(squares / static_cast<double>(columns) + eps);
}

template <class T>
void rmsnorm_reference(Strided<In<T>> x, std::optional<In<T>> weight, double eps, Out<T> out) {
  const int64_t columns = x.shape().back();
  for (int64_t start = 0; start < x.size(); start += columns) {
    const double scale = scale_on_host(x, start, columns, eps);
    for (int64_t i = 0; i < columns; ++i) {
      out[start + i] = T(to_double(x[start + i]) * scale * (weight ? to_double((*weight)[i]) : 1));
    }
  }
}

template <class T>
void rmsnorm_gradient_reference(In<T> grad_out, In<T> x, std::optional<In<T>> weight, double eps,
                                Out<T> grad_x, std::optional<Out<T>> grad_weight) {
  const int64_t columns = x.shape().back();
  std::vector<double> sums(columns);
  for (int64_t start = 0; start < x.size(); start += columns) {
    const double scale = scale_on_host(x, start, columns, eps);
    const auto weighted = [&](int64_t i) {
      return to_double(grad_out[start + i]) * (weight ? to_double((*weight)[i]) : 1);
    };
    double mean = 0;
    for (int64_t i = 0; i < columns; ++i) {
      mean += weighted(i) * to_double(x[start + i]) / static_cast<double>(columns);
    }
    for (int64_t i = 0; i < columns; ++i) {
      const double normed = to_double(x[start + i]) * scale;
      grad_x[start + i] = T(scale * (weighted(i) - normed * scale * mean));
      sums[i] += to_double(grad_out[start + i]) * normed;
    }
  }
  for (int64_t i = 0; grad_weight && i < columns; ++i) (*grad_weight)[i] = T(sums[i]);
}

}  // namespace nn
