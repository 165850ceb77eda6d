#include "loader/signature.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kerndock::loader {
namespace {

std::string wanted_dtypes(const Op& op, size_t index, std::span<const ArgumentBinding> given,
                          std::span<const size_t> earlier, std::span<const size_t> variants) {
  const Arg& arg = op.args[index];
  for (const size_t other : earlier) {
    if (op.variants > 1 && op.args[other].dtypes == arg.dtypes) {
      return fmt::format("the dtype of \"{}\" ({})", given[other].buffer,
                         name_of(given[other].type->dtype));
    }
  }
  std::vector<std::string> names;
  for (const size_t variant : variants) {
    const std::string name(name_of(arg.dtypes[variant]));
    if (std::ranges::count(names, name) == 0) names.push_back(name);
  }
  return (names.size() > 1 ? "one of " : "") + join(names);
}

void check_rank(const Op& op, const Arg& arg, const ArgumentBinding& given) {
  const Shape& shape = given.type->shape;
  if (arg.ranks.empty() || std::ranges::count(arg.ranks, shape.size()) > 0) return;
  throw input_error("{}: \"{}\" is shaped {}, but {} needs {} {}; give it such a shape",
                    given.place, given.buffer, to_string(shape), op.full_name,
                    fmt::join(arg.ranks, " or "), arg.ranks.back() == 1 ? "axis" : "axes");
}

void check_sharing(const Op& op, const Arg& first, const Arg& second,
                   const ArgumentBinding& given) {
  if (first.is_written() && second.is_written()) {
    throw input_error("{}: \"{}\" is written as both {} and {}; give each its own buffer",
                      given.place, given.buffer, first.name, second.name);
  }
  if ((first.is_written() || second.is_written()) && !op.in_place) {
    throw input_error("{}: \"{}\" is both {} and {}, but {} cannot work in place; use a new buffer",
                      given.place, given.buffer, first.name, second.name, op.full_name);
  }
}

bool less(const Number& a, const Number& b) {
  return a.index() == b.index() ? a < b : to_double(a) < to_double(b);
}

void check_range(const Op& op, const Arg& arg, DType dtype, const Number& value) {
  const auto bound = [&](kerndock_number number) {
    return is_exact(dtype) ? from_abi(number, dtype) : rounded(number.real, dtype);
  };
  const Number lowest = bound(arg.range->first);
  const Number highest = bound(arg.range->second);
  if (less(value, lowest) || less(highest, value) || std::isnan(to_double(value))) {
    throw input_error("{} is out of range; {} takes {} from {} to {}", to_string(value),
                      op.full_name, arg.name, to_string(from_abi(arg.range->first, dtype)),
                      to_string(from_abi(arg.range->second, dtype)));
  }
}

}  // namespace

size_t choose_variant(const Op& op, std::span<const ArgumentBinding> given) {
  std::vector<size_t> order(op.args.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t index) { return !given[index].type; });
  std::ranges::stable_partition(order, [&](size_t index) { return op.args[index].is_read(); });

  std::vector<size_t> variants(op.variants);
  std::iota(variants.begin(), variants.end(), 0);
  for (size_t done = 0; done < order.size(); ++done) {
    const size_t index = order[done];
    const DType dtype = given[index].type->dtype;
    const auto differs = [&](size_t variant) { return op.args[index].dtypes[variant] != dtype; };
    if (std::ranges::all_of(variants, differs)) {
      throw input_error("{}: \"{}\" is {}, but {} needs {}; give it that dtype", given[index].place,
                        given[index].buffer, name_of(dtype), op.full_name,
                        wanted_dtypes(op, index, given, std::span(order).first(done), variants));
    }
    std::erase_if(variants, differs);
  }
  return variants.front();
}

void check_tensors(const Op& op, std::span<const ArgumentBinding> given) {
  const ArgumentBinding* first_input = nullptr;
  for (size_t index = 0; index < op.args.size(); ++index) {
    const Arg& arg = op.args[index];
    const ArgumentBinding& mine = given[index];
    if (!arg.is_tensor()) continue;
    for (size_t other = 0; other < index; ++other) {
      if (op.args[other].is_tensor() && given[other].buffer == mine.buffer) {
        check_sharing(op, op.args[other], arg, mine);
      }
    }
    if (!arg.is_read()) continue;
    check_rank(op, arg, mine);
    if (first_input == nullptr) first_input = &mine;
    if (op.elementwise && mine.type->shape != first_input->type->shape) {
      throw input_error("{}: \"{}\" is shaped {}, but {} needs the shape of \"{}\" ({})",
                        mine.place, mine.buffer, to_string(mine.type->shape), op.full_name,
                        first_input->buffer, to_string(first_input->type->shape));
    }
  }
}

kerndock_number parameter_value(const Op& op, const Arg& arg, size_t variant,
                                const ArgumentBinding& given) {
  const DType dtype = arg.dtypes[variant];
  return at(given.place, [&] {
    const Number value =
        rounded(given.value ? *given.value : from_abi(*arg.default_value, dtype), dtype);
    if (arg.range) check_range(op, arg, dtype, value);
    const auto bits = [](auto number) {
      return std::is_integral_v<decltype(number)> ? static_cast<int64_t>(number) : 0;
    };
    return kerndock_number{std::visit(bits, value), to_double(value)};
  });
}

}  // namespace kerndock::loader
