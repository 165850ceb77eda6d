#include "api/arguments.hpp"

#include <algorithm>
#include <bit>

#include "api/c_boundary.hpp"
#include "core/text.hpp"

namespace kerndock::api {
namespace {

/// Compares the values' bits, so that 0 differs from -0 and a NaN equals itself.
bool same_value(const std::optional<Number>& a, const std::optional<Number>& b) {
  if (!a || !b) return !a && !b;
  const auto bits = [](auto value) { return std::bit_cast<uint64_t>(value); };
  return a->index() == b->index() && std::visit(bits, *a) == std::visit(bits, *b);
}

std::string place_of(const loader::Arg& arg) { return fmt::format("argument \"{}\"", arg.name); }

}  // namespace

size_t Arguments::find(std::string_view name) const {
  const auto found = std::ranges::find(op_.args, name, &loader::Arg::name);
  if (found != op_.args.end()) return found - op_.args.begin();
  throw input_error("{}: {}", op_.full_name, unknown_name("argument", name, names_of(op_.args)));
}

void Arguments::bind(std::string_view name, const kerndock_tensor* tensor, device::Device& device) {
  const size_t index = find(name);
  const loader::Arg& arg = op_.args[index];
  if (!arg.is_tensor()) {
    throw input_error("{} of {} is a parameter; give it a number", place_of(arg), op_.full_name);
  }
  Argument& argument = all_[index];
  argument.bound = false;
  if (tensor == nullptr) return;
  try {
    argument.view.assign(sized(tensor, "tensor"), device);
    if (arg.is_written() && (tensor->flags & KERNDOCK_READ_ONLY) != 0) {
      throw input_error("it is read-only, but the op writes it");
    }
  } catch (const Error& error) {
    argument.view = {};
    throw Error(error.kind(),
                fmt::format("{} of {}: {}", place_of(arg), op_.full_name, error.what()));
  }
  argument.bound = true;
}

void Arguments::set(std::string_view name, const std::optional<Number>& value) {
  const size_t index = find(name);
  if (op_.args[index].is_tensor()) {
    throw input_error("{} of {} is a tensor; give it an array", place_of(op_.args[index]),
                      op_.full_name);
  }
  all_[index].value = value;
}

Error Arguments::missing(size_t index) const {
  return input_error("{} is missing; {} takes {}", place_of(op_.args[index]), op_.full_name,
                     join(names_of(op_.args)));
}

void Arguments::find_alias(size_t index) {
  Argument& mine = all_[index];
  mine.first_alias = index;
  for (size_t other = 0; other < index && mine.bound; ++other) {
    const Argument& theirs = all_[other];
    if (!theirs.bound || !mine.view.overlaps(theirs.view)) continue;
    if (mine.view.data == theirs.view.data && mine.view.type == theirs.view.type &&
        mine.view.on_host == theirs.view.on_host) {
      mine.first_alias = theirs.first_alias;
    } else if (op_.args[index].is_written() || op_.args[other].is_written()) {
      throw input_error(
          "{}: \"{}\" and \"{}\" overlap without being one array; give the output its own memory",
          op_.full_name, op_.args[other].name, op_.args[index].name);
    }
  }
}

void Arguments::settle() {
  const bool shapes_outputs =
      op_.plan != nullptr || std::ranges::any_of(op_.args, &loader::Arg::is_read);
  for (size_t index = 0; index < all_.size(); ++index) {
    const loader::Arg& arg = op_.args[index];
    const bool known = arg.is_tensor() ? all_[index].bound || (!arg.is_read() && shapes_outputs)
                                       : all_[index].value || arg.default_value;
    if (!known) throw missing(index);
    find_alias(index);
  }
}

void Arguments::require_outputs() const {
  for (size_t index = 0; index < all_.size(); ++index) {
    if (op_.args[index].is_tensor() && !all_[index].bound) throw missing(index);
  }
}

bool Arguments::fit(const loader::OpCall& plan) const {
  for (size_t index = 0; index < all_.size(); ++index) {
    const Argument& now = all_[index];
    const Argument& then = kept_[index];
    if (now.first_alias != then.first_alias || !same_value(now.value, then.value)) return false;
    if (now.bound ? now.view.type != (then.bound ? then.view.type : plan.type(index))
                  : then.bound) {
      return false;
    }
  }
  return true;
}

std::vector<loader::ArgumentBinding> Arguments::given(std::optional<int64_t> count) const {
  std::vector<loader::ArgumentBinding> list(all_.size());
  for (size_t index = 0; index < all_.size(); ++index) {
    const Argument& argument = all_[index];
    loader::ArgumentBinding& one = list[index];
    one.place = place_of(op_.args[index]);
    one.buffer = op_.args[argument.first_alias].name;
    one.value = argument.value;
    if (argument.bound) one.type = argument.view.type;
    if (argument.bound && count) one.type->shape = {*count};
  }
  return list;
}

}  // namespace kerndock::api
