// The text of generated kernels. emu accepts more than a driver does, so NVIDIA's assembler reads
// it.

#include "fusion/kernel_writer.hpp"

#include <random>

#include "core/wide.hpp"
#include "steps/eval/array_arithmetic.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

using fusion::Graph;
using steps::ArrayArithmetic;
using steps::Quantity;
using testing::HasSubstr;
using testing::Not;

const expr::Operation& infix_operator(std::string_view symbol) {
  return *std::ranges::find(expr::infix_operators(), symbol, &expr::Operation::name);
}

Quantity load(Graph& graph, const std::string& name, const TensorType& type) {
  return {graph.load(name, type), type.dtype};
}

std::string text_of(const Graph& graph, int capability = 90) {
  return fusion::write_kernel(graph, fusion::Layout(graph), capability);
}

/// y = x * factor + bias, where bias is one row.
Graph scaled(DType dtype, int64_t rows, int64_t columns, double factor) {
  Graph graph({rows, columns});
  ArrayArithmetic arithmetic(graph, "the step");
  const TensorType type{dtype, graph.shape()};
  const Quantity product =
      arithmetic.apply(infix_operator("*"), load(graph, "x", type), {.number = factor});
  const Quantity sum =
      arithmetic.apply(infix_operator("+"), product, load(graph, "bias", {dtype, {columns}}));
  graph.store("y", type, sum.node);
  return graph;
}

std::string key_of(const Graph& graph) { return fusion::kernel_key(graph, fusion::Layout(graph)); }

TEST(KernelWriter, ANewValueOrSizeNeedsNoNewKernel) {
  const Graph first = scaled(DType::float32, 3, 8, 0.5);
  const Graph second = scaled(DType::float32, 1000, 4096, -7);
  EXPECT_EQ(key_of(first), key_of(second));
  EXPECT_EQ(text_of(first), text_of(second));
  EXPECT_NE(key_of(first), key_of(scaled(DType::float64, 3, 8, 0.5)));
  EXPECT_NE(key_of(first), key_of(scaled(DType::float32, 3, 7, 0.5)))
      << "a row holds no whole packs";
}

TEST(KernelWriter, AccessesSixteenBytesAndLeavesNoRoundingOpen) {
  for (const DType dtype : {DType::float32, DType::bfloat16, DType::float8_e5m2}) {
    const std::string text = text_of(scaled(dtype, 3, 16, 2));
    EXPECT_THAT(text,
                testing::ContainsRegex("ld.global.v4.b32.*ld.global.v4.b32.*st.global.v4.b32"));
    EXPECT_THAT(text, Not(testing::ContainsRegex("(add|mul)\\.f32|fma|call")));
  }
}

TEST(KernelWriter, UsesTheInstructionsThatTheDeviceHas) {
  const Graph graph = scaled(DType::bfloat16, 3, 16, 2);
  EXPECT_THAT(text_of(graph, 90), testing::AllOf(HasSubstr("cvt.rn.bf16"), HasSubstr("sm_80")));
  EXPECT_THAT(text_of(graph, 75), testing::AllOf(Not(HasSubstr("bf16")), HasSubstr("sm_75")));
}

TEST(Reciprocal, DividesExactly) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same numbers each time
  const auto any_number = [&] { return random() >> (1 + random() % 63); };
  for (int count = 0; count < 100'000; ++count) {
    const uint64_t divisor = std::max<uint64_t>(any_number(), 1);
    const uint64_t number = count % 2 == 0 ? any_number() : any_number() / divisor * divisor;
    const fusion::Reciprocal reciprocal(divisor);
    const auto high_half = static_cast<uint64_t>(UInt128{number} * reciprocal.multiplier >> 64);
    ASSERT_EQ((high_half + number) >> reciprocal.shift, number / divisor)
        << number << " " << divisor;
  }
}

class Assembler : public CommandTest {
 protected:
  void expect_accepted(const std::string& text, const std::string& architecture) {
    scratch.write("kernel.ptx", text);
    EXPECT_THAT(run_program({KERNDOCK_NVCC, "-cubin", "-arch=" + architecture, "-Xptxas=-O0",
                             "kernel.ptx"}),
                passes());
  }
};

TEST_F(Assembler, AcceptsEveryOperation) {
  Graph graph({5});
  ArrayArithmetic arithmetic(graph, "the step");
  size_t accepted = 0;
  using enum DType;
  for (const DType dtype :
       {int32, int64, uint32, uint64, float32, float64, complex64, complex128}) {
    const Quantity x = load(graph, std::string(name_of(dtype)), {dtype, {5}});
    for (const auto table :
         {expr::prefix_operators(), expr::infix_operators(), expr::functions()}) {
      for (const expr::Operation& operation : table) {
        try {
          arithmetic.apply(operation, x, x);
          ++accepted;
        } catch (const Error& error) {
          EXPECT_THAT(error.what(), HasSubstr("does not work on"));
        }
      }
    }
  }
  EXPECT_GT(accepted, 400);
  expect_accepted(text_of(graph), "sm_90");
}

TEST_F(Assembler, AcceptsEveryDtypeAndAccessOnTheOldestGpuAndANewOne) {
  for (const DTypeInfo& each : dtypes) {
    Graph graph({2, 3, 16});
    ArrayArithmetic arithmetic(graph, "the step");
    const TensorType type{each.dtype, graph.shape()};
    Quantity value = load(graph, "x", type);
    const Quantity condition = arithmetic.truth(value);
    for (const Shape& shape : {Shape{16}, {3, 1}, {2, 1, 16}, {}}) {
      value = arithmetic.select(condition, value, load(graph, "b", {each.dtype, shape}));
    }
    const Quantity index{graph.add({fusion::Node::Kind::index, DType::int64}), DType::int64};
    value = arithmetic.select(condition, value, arithmetic.gather("table", type, {&index, 1}));
    value = arithmetic.convert(arithmetic.convert(value, DType::float64), each.dtype);
    graph.store("y", type, value.node);
    graph.store("mask", {DType::boolean, type.shape}, condition.node);
    SCOPED_TRACE(each.name);
    expect_accepted(text_of(graph, 75), "sm_75");
    expect_accepted(text_of(graph, 90), "sm_90");
  }
}

}  // namespace
}  // namespace kerndock::test
