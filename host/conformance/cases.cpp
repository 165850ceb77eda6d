#include "conformance/cases.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/random.hpp"
#include "core/text.hpp"

namespace kerndock::conformance {
namespace {

using loader::Arg;
using loader::ArgumentBinding;

constexpr size_t most_combinations = 2000;
constexpr size_t most_elements = size_t{1} << 23;
constexpr size_t least_large_elements = 50'000;
constexpr int64_t largest_integer = 100;

/// Returns the shapes to try for an op's first input. The tall ones exceed the 65,535 blocks of a
/// grid's second axis. The round ones are for ops that take only multiples of a tile.
std::vector<Shape> base_shapes() {
  return {{0},       {1},       {7},       {1031},       {1024},      {(1 << 20) + 17}, {0, 0},
          {10, 0},   {1, 1},    {33, 17},  {3, 67},      {64, 64},    {257, 263},       {70001, 2},
          {0, 4, 3}, {5, 7, 3}, {4, 4, 4}, {211, 97, 3}, {2, 3, 5, 4}};
}

/// Returns the shapes to try for the other inputs when the first has the shape `base`.
std::vector<Shape> companions(const Shape& base) {
  Shape reversed(base.rbegin(), base.rend());
  if (TensorType{DType::uint8, base}.size() >= least_large_elements && base.front() > 1000) {
    reversed = Shape(base.size(), base.back());  // so that a product does not square the long axis
  }
  return {base, reversed, {base.back()}, {base.front()}, {3}, {3, 3}, {1}, {}};
}

/// Chooses a value for a parameter. Values grow with the position, which suits a lower bound that
/// must be below an upper one.
Number parameter_value(const Arg& arg, size_t variant, size_t position) {
  const DType dtype = arg.dtypes[variant];
  if (arg.default_value) return loader::from_abi(*arg.default_value, dtype);
  double value = dtype == DType::boolean ? 1
                 : is_exact(dtype)       ? 3.0 + static_cast<double>(position)
                                         : 0.25 + 0.5 * static_cast<double>(position);
  if (arg.range) {
    const double lowest = to_double(loader::from_abi(arg.range->first, dtype));
    const double highest = to_double(loader::from_abi(arg.range->second, dtype));
    value = std::max(lowest, std::min(value, highest));
  }
  return is_exact(dtype) ? Number(static_cast<int64_t>(value)) : Number(value);
}

/// Makes a random input. Integers are small enough to index any axis of any input.
SourcePtr random_input(const TensorType& type, int64_t shortest_axis, uint64_t seed) {
  if (!is_exact(type.dtype))
    return random_source(type, {Distribution::Kind::uniform, 0.0, 1.0, seed});
  const int64_t end =
      type.dtype == DType::boolean ? 2 : std::clamp<int64_t>(shortest_axis, 1, largest_integer);
  return random_source(type, {Distribution::Kind::integers, int64_t{0}, end, seed});
}

/// Searches for shapes that an op accepts, in one of its dtype variants.
class CaseMaker {
 public:
  CaseMaker(const loader::PluginPtr& plugin, const loader::Op& op, size_t variant)
      : plugin_(plugin), op_(op), variant_(variant) {}

  std::optional<TestCase> make(const Shape& base) const {
    const std::vector<Shape> shapes = companions(base);
    for (size_t combination = 0; combination < most_combinations; ++combination) {
      size_t rest = combination;
      std::vector<ArgumentBinding> given = arguments(shapes, rest);
      if (rest != 0) break;
      if (is_accepted(given)) return complete(std::move(given), base);
    }
    return std::nullopt;
  }

 private:
  /// The digits of `choice` pick the shape of each input after the first.
  std::vector<ArgumentBinding> arguments(const std::vector<Shape>& shapes, size_t& choice) const {
    std::vector<ArgumentBinding> given;
    size_t inputs = 0;
    size_t parameters = 0;
    for (const Arg& arg : op_.args) {
      ArgumentBinding& one = given.emplace_back(ArgumentBinding{arg.name, arg.name});
      if (!arg.is_tensor()) {
        one.value = parameter_value(arg, variant_, parameters++);
        continue;
      }
      one.type = {arg.dtypes[variant_], shapes[0]};
      one.may_reshape = !arg.is_read();
      if (arg.is_read() && inputs++ > 0) {
        one.type->shape = shapes[choice % shapes.size()];
        choice /= shapes.size();
      }
    }
    return given;
  }

  bool is_accepted(const std::vector<ArgumentBinding>& given) const {
    try {
      const loader::OpCall call(plugin_, op_, given, {}, "plan");
      for (size_t index = 0; index < given.size(); ++index) {
        if (call.type(index).size() > most_elements) return false;
      }
      return true;
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::input) throw;
      return false;
    }
  }

  TestCase complete(std::vector<ArgumentBinding> given, const Shape& base) const {
    const size_t size = TensorType{DType::uint8, base}.size();
    TestCase test{std::move(given), {}, {}, size >= least_large_elements, size == 0};
    int64_t shortest_axis = largest_integer;
    for (size_t index = 0; index < op_.args.size(); ++index) {
      if (!op_.args[index].is_read()) continue;
      for (const int64_t extent : test.given[index].type->shape)
        shortest_axis = std::min(shortest_axis, extent);
    }
    std::vector<std::string> parts;
    for (size_t index = 0; index < op_.args.size(); ++index) {
      const Arg& arg = op_.args[index];
      const ArgumentBinding& one = test.given[index];
      test.inputs.push_back(arg.is_read() ? random_input(*one.type, shortest_axis, index)
                                          : nullptr);
      if (arg.is_read()) parts.push_back(arg.name + " " + to_string(*one.type));
      if (one.value) parts.push_back(arg.name + " " + to_string(*one.value));
    }
    test.description = join(parts);
    return test;
  }

  const loader::PluginPtr& plugin_;
  const loader::Op& op_;
  size_t variant_;
};

}  // namespace

std::vector<TestCase> make_test_cases(const loader::PluginPtr& plugin, const loader::Op& op,
                                      const Observer& observer) {
  std::vector<TestCase> cases;
  for (size_t variant = 0; variant < op.variants; ++variant) {
    for (const Shape& base : base_shapes()) {
      if (variant > 0 && TensorType{DType::uint8, base}.size() >= least_large_elements) continue;
      observer.activity("planning for the shape " + to_string(base));
      if (auto test = CaseMaker(plugin, op, variant).make(base)) cases.push_back(*std::move(test));
    }
  }
  return cases;
}

}  // namespace kerndock::conformance
