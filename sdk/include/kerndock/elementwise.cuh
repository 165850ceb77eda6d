/// Makes a whole op of a function for one element:
///
///     __host__ __device__ float saxpy(kerndock::Param<float> a, float x, float y) {
///       return a * x + y;
///     }
///     KERNDOCK_PLUGIN(blas, "1.0") { elementwise<saxpy>("saxpy").args("a", "x", "y", "out"); }
///
/// A plain type is an input's element, a Param is a parameter, and the result is the element of the
/// output, which comes last. The op gets a kernel at the memory's full speed and a reference, and
/// the host can fuse it with its neighbours. plugin.hpp includes this file.
#pragma once

#include <kerndock/plugin.hpp>
#include <kerndock/transform.cuh>

namespace kerndock::detail {

/// How an op takes one parameter of its element function.
template <class T>
struct ElementArgument {
  using Type = In<T>;
  static const T* operand(In<T> tensor) { return tensor.data(); }
};

template <class T>
struct ElementArgument<Param<T>> {
  using Type = T;
  static Param<T> operand(T value) { return {value}; }
};

/// Exports `Function` in the form that kerndock_element describes. It is never launched.
template <auto Function, class Result, class... Args>
__global__ void element_function(Args... args, Result* out) {
  *out = Function(args...);
}

template <auto Function>
struct CallsFunction {
  template <class... Args>
  __device__ auto operator()(Args... args) const {
    return Function(args...);
  }
};

template <auto Function, class Result, class... Args>
struct ElementwiseOp<Function, Result (*)(Args...)> {
  static_assert(!std::is_void_v<Result> && (!std::is_reference_v<Args> && ...),
                "an element function takes its arguments by value, and returns the element");

  static void run(Call& call, typename ElementArgument<Args>::Type... args, Out<Result> out) {
    transform_operands(call, CallsFunction<Function>{}, out,
                       ElementArgument<Args>::operand(args)...);
  }

  static void reference(typename ElementArgument<Args>::Type... args, Out<Result> out) {
    for (int64_t i = 0; i < out.size(); ++i) {
      out[i] = Function(element_of(ElementArgument<Args>::operand(args), i)...);
    }
  }

  static auto describe(OpEntry& entry) {
    Op op(entry, &run, SignatureOf<decltype(&run)>());
    op.elementwise().reference(reference);
    entry.variants.back().element = bridge::find_element(
        reinterpret_cast<const void*>(element_function<Function, Result, Args...>));
    return op;
  }
};

template <auto Function, class Result, class... Args>
struct ElementwiseOp<Function, Result (*)(Args...) noexcept>
    : ElementwiseOp<Function, Result (*)(Args...)> {};

}  // namespace kerndock::detail
