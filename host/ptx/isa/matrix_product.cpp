// mma and wmma.mma.

#include <algorithm>
#include <cmath>

#include "ptx/code/processor.hpp"
#include "ptx/isa/instructions.hpp"
#include "ptx/isa/matrix_values.hpp"

namespace kerndock::ptx {
namespace {

constexpr ElementType element_types[] = {
    {"f16", 16, Type::f16},   {"f32", 32, Type::f32}, {"bf16", 16, Type::bf16},
    {"tf32", 32, Type::tf32}, {"f64", 64, Type::f64}, {"s32", 32, Type::s32},
    {"s8", 8, Type::s32},     {"u8", 8, Type::u32},   {"s4", 4, Type::s32},
    {"u4", 4, Type::u32},     {"b1", 1, Type::u32},   {"e4m3", 8, Type::e4m3},
    {"e5m2", 8, Type::e5m2},
};

constexpr std::pair<std::string_view, MatrixShape> shapes[] = {
    {"m8n8k4", {8, 8, 4}},       {"m8n8k16", {8, 8, 16}},     {"m8n8k32", {8, 8, 32}},
    {"m8n8k128", {8, 8, 128}},   {"m16n8k4", {16, 8, 4}},     {"m16n8k8", {16, 8, 8}},
    {"m16n8k16", {16, 8, 16}},   {"m16n8k32", {16, 8, 32}},   {"m16n8k64", {16, 8, 64}},
    {"m16n8k128", {16, 8, 128}}, {"m16n8k256", {16, 8, 256}}, {"m16n16k8", {16, 16, 8}},
    {"m16n16k16", {16, 16, 16}}, {"m32n8k16", {32, 8, 16}},   {"m8n32k16", {8, 32, 16}},
};

struct MatrixProduct {
  MatrixOperand d, a, b, c;
  bool saturates;
  bool counts_differences;
};

void multiply(Block& block, const Instruction& instruction, const WarpExchange& exchange) {
  const auto& product = std::any_cast<const MatrixProduct&>(instruction.get<Collective>().details);
  alignas(64) double a[max_matrix_elements];
  alignas(64) double b[max_matrix_elements];
  alignas(64) double c[max_matrix_elements];
  gather(block, instruction, exchange.warp, product.a, a);
  gather(block, instruction, exchange.warp, product.b, b);
  gather(block, instruction, exchange.warp, product.c, c);
  const ProductShape shape{product.c.fragment.rows, product.c.fragment.columns,
                           product.a.fragment.columns, product.b.fragment.rows,
                           product.a.fragment.layout != Fragment::Layout::tiles};
  if (product.counts_differences) {
    accumulate(shape, a, b, c,
               [](double x, double y, double sum) { return sum + std::abs(x - y); });
  } else if (product.a.fragment.element.type == Type::f64) {
    accumulate(shape, a, b, c, [](double x, double y, double sum) { return std::fma(x, y, sum); });
  } else {
    accumulate(shape, a, b, c, [](double x, double y, double sum) { return x * y + sum; });
  }
  scatter(block, instruction, exchange.warp, exchange.lanes, product.d, product.saturates, c);
}

/// Takes the fragments in the order of the operands: D, A, B and C.
void emit_product(Decoder& d, const std::array<Fragment, 4>& fragments) {
  const bool is_exact = is_integer(fragments[0].element.type);
  d.require(fragments[3].element.bits >= 16 && fragments[0].element.bits >= 16);
  d.require(is_exact || fragments[0].element.type == Type::f16 ||
            is_float(fragments[0].element.type));
  for (const Fragment& fragment : fragments) {
    d.require(fragment.is_whole() && is_integer(fragment.element.type) == is_exact);
  }
  const Type result = fragments[0].element.register_type();
  const std::vector<Operand> outputs = d.temporaries(result, fragments[0].distinct_registers());
  std::vector<Operand> inputs{d.u32(all_lanes), d.u32(0)};
  const auto take_input = [&](size_t index) {
    const Fragment& fragment = fragments[index];
    const size_t count =
        std::max<size_t>(d.operand(index).items.size(), fragment.distinct_registers());
    MatrixOperand matrix(fragment, outputs.size() + inputs.size(), index == 2);
    for (const Operand value :
         d.sources(d.operand(index), fragment.element.register_type(), count)) {
      inputs.push_back(value);
    }
    return matrix;
  };
  d.take_any({"popc", "rn"});
  MatrixProduct product{{fragments[0], 0},
                        take_input(1),
                        take_input(2),
                        take_input(3),
                        is_exact && d.take("satfinite"),
                        d.take_any({"and", "xor"}) == 1};
  d.emit(Flow::collective, outputs, inputs).details = Collective{
      for_this_processor<multiply, true>(), Collective::Kind::matrix, std::move(product)};
  d.assign_all(d.operand(0), result, outputs);
}

void decode_product(Decoder& d) {
  if (d.take_prefixed("sp")) throw d.refusal("it has no sparse matrices");
  d.require(d.take("sync") && d.take("aligned"));
  const auto [m, n, k] = take_shape(d);
  const bool a_by_row = d.take_any({"row", "col"}) == 0;
  const bool b_by_row = d.take_any({"row", "col"}) == 0;
  std::array fragments{Fragment::accumulator(take_element_type(d), m, n),
                       Fragment::factor(take_element_type(d), m, k),
                       Fragment::factor(take_element_type(d), n, k),
                       Fragment::accumulator(take_element_type(d), m, n)};
  if (m == 8 && k == 4 && fragments[1].element.type == Type::f16) {
    using Layout = Fragment::Layout;
    for (Fragment& fragment : fragments) {
      fragment.rows *= 4;
      fragment.layout =
          fragment.element.bits == 32 ? Layout::quads_of_floats : Layout::quads_by_row;
    }
    d.require(fragments[2].element.type == Type::f16);
    if (!a_by_row) fragments[1].layout = Layout::quads_by_column;
    if (b_by_row) fragments[2].layout = Layout::quads_by_column;
  } else {
    d.require(a_by_row && !b_by_row);
  }
  emit_product(d, fragments);
}

}  // namespace

MatrixShape take_shape(Decoder& d) {
  for (const auto& [name, shape] : shapes) {
    if (d.take(name)) return shape;
  }
  throw d.refusal();
}

const ElementType& take_element_type(Decoder& d) {
  const auto index = d.take_any(
      {"f16", "f32", "bf16", "tf32", "f64", "s32", "s8", "u8", "s4", "u4", "b1", "e4m3", "e5m2"});
  d.require(index.has_value());
  if (is_float8(element_types[*index].type)) d.require_target(89);
  return element_types[*index];
}

void decode_wmma_product(Decoder& d) {
  const auto [m, n, k] = take_shape(d);
  // A fragment's layout is the same for .row and .col.
  while (d.take_any({"row", "col"})) {
  }
  const ElementType& result = take_element_type(d);
  const ElementType& second = take_element_type(d);
  // With halves, only the types of D and C are written.
  const bool of_halves = second.type == Type::f16 || second.type == Type::f32;
  const ElementType& a = of_halves ? element_types[0] : second;
  const ElementType& b = of_halves ? element_types[0] : take_element_type(d);
  const ElementType& c = of_halves ? second : take_element_type(d);
  emit_product(d, {Fragment::accumulator(result, m, n), Fragment::factor(a, m, k),
                   Fragment::factor(b, n, k), Fragment::accumulator(c, m, n)});
}

Rules matrix_product_rules() {
  static constexpr Rule rules[] = {{"mma", decode_product}};
  return rules;
}

}  // namespace kerndock::ptx
