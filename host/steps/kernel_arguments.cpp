#include "steps/kernel_arguments.hpp"

#include <algorithm>
#include <cstring>

#include "core/round_up.hpp"
#include "core/text.hpp"

namespace kerndock::steps {
namespace {

using ArgForm = job::KernelArg::Kind;

constexpr size_t pointer_size = sizeof(void*);

/// Infers a dtype for a parameter whose C++ type is unknown. PTX tells floats from integers, but
/// not signed from unsigned, so the value's sign decides that.
std::optional<DType> dtype_from_ptx(const KernelParameter& parameter, const Number& value) {
  if (parameter.type.starts_with('f')) return find_dtype(DTypeClass::floating, parameter.size);
  if (!parameter.type.starts_with('u') && !parameter.type.starts_with('s')) return std::nullopt;
  return find_dtype(
      to_double(value) < 0 ? DTypeClass::signed_integer : DTypeClass::unsigned_integer,
      parameter.size);
}

std::optional<double> amount(const std::optional<job::Value>& value, const Scope& scope) {
  if (!value) return std::nullopt;
  const auto number = if_known([&] { return to_double(scope.number(*value)); });
  if (number && !(*number >= 0))
    throw input_error("{}: {} is no amount; give 0 or more", value->place, *number);
  return number;
}

}  // namespace

/// Packs one argument into the bytes of its parameter.
class KernelArguments::Packer {
 public:
  Packer(KernelArguments& arguments, const KernelParameter& parameter, const loader::CppType* type,
         const Scope& scope, const Buffers& buffers, launch::BoundStep& bound)
      : arguments_(arguments),
        bytes_(arguments.parameters_.emplace_back()),
        parameter_(parameter),
        type_(type),
        scope_(scope),
        buffers_(buffers),
        bound_(bound) {}

  void pack(const job::KernelArg& arg) {
    const bool wants_pointer = type_ != nullptr && type_->is_pointer;
    if (is_address(arg) || (wants_pointer && is_unknown_name(arg))) {
      check_address(arg);
      add_address(arg, type_ != nullptr && type_->points_to_const);
    } else if (wants_pointer) {
      throw mismatch(arg, "this is no buffer; give a buffer's name, or null");
    } else if (arg.kind == ArgForm::structure) {
      if (type_ != nullptr && type_->scalar) throw mismatch(arg, "this is a struct");
      add_struct(arg);
      pad(parameter_.alignment);
    } else {
      const Number value = number(arg);
      add_number(arg, value, dtype_of(arg, value));
    }
    if (bytes_.size() != parameter_.size) {
      throw input_error("{}: this is {}, but the {} takes {} there", arg.term.place,
                        plural(bytes_.size(), "byte"), arguments_.callee_, wanted(true));
    }
  }

 private:
  std::string wanted(bool with_size = false) const {
    const std::string size = plural(parameter_.size, "byte");
    if (type_ != nullptr)
      return with_size ? fmt::format("{} ({})", type_->text, size) : type_->text;
    return parameter_.type.empty() ? size : fmt::format(".{} ({})", parameter_.type, size);
  }

  Error mismatch(const job::KernelArg& arg, std::string_view problem) const {
    return input_error("{}: the {} takes {} there, and {}", arg.term.place, arguments_.callee_,
                       wanted(), problem);
  }

  static const std::string* text_of(const job::KernelArg& arg) {
    return std::get_if<std::string>(&arg.term.content);
  }

  bool is_address(const job::KernelArg& arg) const {
    const bool names_buffer = arg.kind == ArgForm::term && text_of(arg) != nullptr &&
                              buffers_.find(*text_of(arg)) != nullptr;
    return arg.kind == ArgForm::null || arg.kind == ArgForm::buffer_as || names_buffer;
  }

  bool is_unknown_name(const job::KernelArg& arg) const {
    return arg.kind == ArgForm::term && text_of(arg) != nullptr && expr::is_name(*text_of(arg)) &&
           !scope_.is_number(*text_of(arg));
  }

  const Buffer& buffer_of(const job::KernelArg& arg) const {
    try {
      return buffers_.get(*text_of(arg), arg.term.place);
    } catch (const Error& error) {
      throw input_error("{}\nA {} makes no buffer: declare it under \"buffers\"", error.what(),
                        arguments_.callee_);
    }
  }

  void check_address(const job::KernelArg& arg) const {
    if (type_ != nullptr ? !type_->is_pointer : parameter_.type.starts_with('f')) {
      throw mismatch(arg, arg.kind == ArgForm::null
                              ? "this is a null pointer"
                              : fmt::format("\"{}\" is a buffer", *text_of(arg)));
    }
    if (arg.kind == ArgForm::null || type_ == nullptr) return;
    const DType own = buffer_of(arg).type.dtype;
    const DType dtype = arg.kind == ArgForm::buffer_as ? arg.dtype : own;
    if (type_->takes(dtype)) return;
    throw mismatch(arg,
                   fmt::format("\"{0}\" is {1}; make it {2}, or pass its bytes as they are with "
                               "{{\"buffer\": \"{0}\", \"as\": \"{2}\"}}",
                               *text_of(arg), name_of(dtype), name_of(*type_->scalar)));
  }

  Number number(const job::KernelArg& arg) const {
    return if_known([&] { return scope_.number(arg.term.value()); }).value_or(int64_t{1});
  }

  DType dtype_of(const job::KernelArg& arg, const Number& value) const {
    const bool is_scalar = type_ != nullptr && type_->scalar;
    const std::optional<DType> implied =
        is_scalar ? type_->scalar : dtype_from_ptx(parameter_, value);
    if (arg.kind == ArgForm::typed) {
      const bool fits = is_scalar ? type_->takes(arg.dtype)
                                  : !implied || is_exact(*implied) == is_exact(arg.dtype);
      if (!fits) throw mismatch(arg, fmt::format("this is {}", name_of(arg.dtype)));
      return arg.dtype;
    }
    if (implied) return *implied;
    throw mismatch(arg, type_ != nullptr
                            ? "this is a number; write {\"struct\": [...]}"
                            : "does not tell its type; state it, as in {\"float32\": 0.5}");
  }

  void pad(size_t alignment) { bytes_.resize(round_up(bytes_.size(), alignment)); }

  void add_address(const job::KernelArg& arg, bool read_only) {
    pad(pointer_size);
    if (arg.kind != ArgForm::null) {
      arguments_.addresses_.push_back(
          {arguments_.parameters_.size() - 1, bytes_.size(), bound_.operands.size()});
      bound_.operands.push_back({*text_of(arg), buffer_of(arg).type, true, !read_only});
    }
    bytes_.resize(bytes_.size() + pointer_size);
  }

  void add_number(const job::KernelArg& arg, const Number& value, DType dtype) {
    std::complex<double> element;
    at(arg.term.place, [&] { store_element(value, dtype, &element); });
    const auto bytes = std::as_bytes(std::span(&element, 1)).first(size_of(dtype));
    pad(bytes.size());
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
  }

  DType field_dtype(const job::KernelArg& field) const {
    if (field.kind == ArgForm::typed) return field.dtype;
    if (type_ != nullptr && type_->field) return *type_->field;
    throw input_error(
        "{}: a module does not tell the types of a struct's fields; state this one, as in "
        "{{\"float32\": 0.5}}",
        field.term.place);
  }

  size_t alignment_of(const job::KernelArg& arg) const {
    if (is_address(arg)) return pointer_size;
    if (arg.kind != ArgForm::structure) return size_of(field_dtype(arg));
    size_t alignment = 1;
    for (const job::KernelArg& field : arg.fields)
      alignment = std::max(alignment, alignment_of(field));
    return alignment;
  }

  /// Appends a struct's fields with the padding that C gives them.
  void add_struct(const job::KernelArg& arg) {
    const size_t alignment = alignment_of(arg);
    pad(alignment);
    for (const job::KernelArg& field : arg.fields) {
      if (is_address(field)) {
        add_address(field, false);
      } else if (field.kind == ArgForm::structure) {
        add_struct(field);
      } else {
        add_number(field, number(field), field_dtype(field));
      }
    }
    if (type_ == nullptr || !type_->field) return pad(alignment);
    if (bytes_.size() != parameter_.size)
      throw mismatch(arg, "this has " + plural(arg.fields.size(), "field"));
  }

  KernelArguments& arguments_;
  std::vector<std::byte>& bytes_;
  const KernelParameter& parameter_;
  /// The parameter's C++ type, or null if it is unknown.
  const loader::CppType* type_;
  const Scope& scope_;
  const Buffers& buffers_;
  launch::BoundStep& bound_;
};

KernelArguments::KernelArguments(const std::vector<job::KernelArg>& args,
                                 const loader::Kernel& kernel, std::string_view callee,
                                 const Scope& scope, const Buffers& buffers,
                                 launch::BoundStep& bound)
    : callee_(callee) {
  for (size_t index = 0; index < args.size(); ++index) {
    const loader::CppType* type = kernel.types.empty() ? nullptr : &kernel.types[index];
    Packer(*this, kernel.info.parameters[index], type, scope, buffers, bound).pack(args[index]);
  }
  for (std::vector<std::byte>& parameter : parameters_) pointers_.push_back(parameter.data());
}

void* const* KernelArguments::pointers(launch::BoundStep::Addresses operands) {
  for (const auto& [parameter, offset, operand] : addresses_) {
    std::memcpy(&parameters_[parameter][offset], static_cast<const void*>(&operands[operand]),
                pointer_size);
  }
  return pointers_.data();
}

std::optional<size_t> KernelArguments::parameter_of(size_t operand) const {
  const auto address = std::ranges::find(addresses_, operand, &Address::operand);
  return address != addresses_.end() ? std::optional(address->parameter) : std::nullopt;
}

void check_argument_count(const std::string& place, const std::string& name,
                          const loader::Kernel& kernel, size_t given) {
  if (given == kernel.info.parameters.size()) return;
  std::vector<std::string> types;
  types.reserve(kernel.types.size());
  for (const loader::CppType& type : kernel.types) types.push_back(type.text);
  throw input_error("{}.args: {} takes {}{}, but is given {}", place, name,
                    plural(kernel.info.parameters.size(), "argument"),
                    types.empty() ? "" : " (" + join(types) + ")", given);
}

loader::Amounts amounts_of(const job::Amounts& stated, const std::vector<launch::Operand>& operands,
                           const Scope& scope) {
  double total = 0;
  for (auto operand = operands.begin(); operand != operands.end(); ++operand) {
    const bool is_first =
        std::ranges::find(operands, operand->buffer, &launch::Operand::buffer) == operand;
    if (is_first) total += static_cast<double>(operand->type.bytes());
  }
  const std::optional<double> flops = amount(stated.flops, scope);
  return {amount(stated.bytes, scope).value_or(total), flops};
}

void collect(const job::Amounts& amounts, const Variables& variables, Mentions& into) {
  if (amounts.flops) variables.collect(amounts.flops->expression, into);
  if (amounts.bytes) variables.collect(amounts.bytes->expression, into);
}

void collect(const job::KernelArg& arg, const Variables& variables, Mentions& into) {
  for (const job::KernelArg& field : arg.fields) collect(field, variables, into);
  try {
    variables.collect(arg.term.value().expression, into);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it may be a buffer's name
  }
}

}  // namespace kerndock::steps
