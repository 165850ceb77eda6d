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

/// Returns the index of an enum's value, which may be given by its name or by that index.
int64_t choice_index(const Op& op, const Arg& arg, const ArgumentBinding& given) {
  for (int64_t index = 0; index < std::ssize(arg.choices); ++index) {
    const bool is_meant = given.text ? *given.text == arg.choices[index]
                                     : to_double(*given.value) == static_cast<double>(index);
    if (is_meant) return index;
  }
  throw wrong_kind(op, arg, given.place,
                   given.text ? "\"" + *given.text + "\"" : to_string(*given.value));
}

Number rounded_for(const Op& op, const Arg& arg, const Number& value, DType dtype) {
  try {
    return rounded(value, dtype);
  } catch (const Error& error) {
    throw input_error("{}; {} takes {} as {}", error.what(), op.full_name, arg.name,
                      name_of(dtype));
  }
}

}  // namespace

std::string what_it_takes(const Arg& arg) {
  const char* const plural_ending = arg.is_list ? "s" : "";
  const std::string start = arg.is_list ? "a list of " : "a ";
  if (!arg.choices.empty()) {
    return fmt::format("{} \"{}\"", arg.is_list ? "a list of" : "one of",
                       join(arg.choices, "\", \""));
  }
  if (arg.is_text) return start + "text" + plural_ending;
  std::vector<std::string> names;
  for (const DType dtype : arg.dtypes) {
    if (std::ranges::count(names, name_of(dtype)) == 0) names.emplace_back(name_of(dtype));
  }
  return fmt::format("{}{}{} ({})", start, arg.is_tensor() ? "tensor" : "number", plural_ending,
                     arg.takes ? arg.doc : join(names));
}

Error wrong_kind(const Op& op, const Arg& arg, std::string_view place, std::string_view given) {
  return input_error("{}: {} takes {} as \"{}\", not {}", place, op.full_name, what_it_takes(arg),
                     arg.name, given);
}

std::string parameter_text(const Op& op, const Arg& arg, const ArgumentBinding& given) {
  if (given.value) throw wrong_kind(op, arg, given.place, "a number");
  const std::string& text = given.text ? *given.text : *arg.default_text;
  if (text.find('\0') != text.npos) throw wrong_kind(op, arg, given.place, "a zero character");
  return text;
}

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
    const Arg& arg = op.args[index];
    const auto differs = [&](size_t variant) {
      return arg.takes ? !arg.takes(dtype) : arg.dtypes[variant] != dtype;
    };
    if (std::ranges::all_of(variants, differs)) {
      throw input_error("{}: \"{}\" is {}, but {} needs {}; give it that dtype", given[index].place,
                        given[index].buffer, name_of(dtype), op.full_name,
                        wanted_dtypes(op, index, given, std::span(order).first(done), variants));
    }
    std::erase_if(variants, differs);
  }
  return variants.front();
}

Error shapes_differ(const Op& op, const ArgumentBinding& given, const Shape& shape,
                    const ArgumentBinding& other, const Shape& other_shape) {
  return input_error("{}: \"{}\" is shaped {}, but {} needs the shape of \"{}\" ({})", given.place,
                     given.buffer, to_string(shape), op.full_name, other.buffer,
                     to_string(other_shape));
}

void check_tensors(const Op& op, std::span<const ArgumentBinding> given) {
  const ArgumentBinding* first_input = nullptr;
  for (size_t index = 0; index < op.args.size(); ++index) {
    const Arg& arg = op.args[index];
    const ArgumentBinding& mine = given[index];
    if (!arg.is_tensor()) continue;
    for (size_t other = 0; other < index && !op.is_bare_kernel; ++other) {
      if (op.args[other].is_tensor() && given[other].buffer == mine.buffer) {
        check_sharing(op, op.args[other], arg, mine);
      }
    }
    if (!arg.is_read()) continue;
    check_rank(op, arg, mine);
    if (first_input == nullptr) first_input = &mine;
    if (op.elementwise && mine.type->shape != first_input->type->shape) {
      throw shapes_differ(op, mine, mine.type->shape, *first_input, first_input->type->shape);
    }
  }
}

kerndock_number parameter_value(const Op& op, const Arg& arg, size_t variant,
                                const ArgumentBinding& given) {
  const DType dtype = arg.dtypes[variant];
  if (!arg.choices.empty() && (given.text || given.value)) {
    const int64_t index = choice_index(op, arg, given);
    return {index, static_cast<double>(index)};
  }
  if (given.text) throw wrong_kind(op, arg, given.place, "a text");
  return at(given.place, [&] {
    const Number value = rounded_for(
        op, arg, given.value ? *given.value : from_abi(*arg.default_value, dtype), dtype);
    if (arg.range) check_range(op, arg, dtype, value);
    const auto bits = [](auto number) {
      return std::is_integral_v<decltype(number)> ? static_cast<int64_t>(number) : 0;
    };
    return kerndock_number{std::visit(bits, value), to_double(value)};
  });
}

}  // namespace kerndock::loader
