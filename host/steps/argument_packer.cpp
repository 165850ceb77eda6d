#include "steps/argument_packer.hpp"

#include <algorithm>

#include "core/round_up.hpp"
#include "core/text.hpp"
#include "steps/tensor_map.hpp"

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

const std::string* text_of(const job::KernelArg& arg) {
  return std::get_if<std::string>(&arg.term.content);
}

bool has_items(const job::KernelArg& arg) {
  return arg.kind == ArgForm::structure || arg.kind == ArgForm::list;
}

bool is_typed_complex(const job::KernelArg& arg) {
  return arg.kind == ArgForm::typed && is_complex(arg.dtype);
}

}  // namespace

ArgumentPacker::ArgumentPacker(KernelArguments& arguments, size_t value,
                               const KernelParameter* parameter, const loader::CppType* type,
                               Context context)
    : arguments_(arguments),
      value_(value),
      bytes_(arguments.values_[value]),
      parameter_(parameter),
      type_(type),
      context_(context) {}

void ArgumentPacker::pack(const job::KernelArg& arg) {
  if (arg.kind == ArgForm::tensor_map) return add_tensor_map(arg);
  if (type_ != nullptr && !type_->fields.empty()) {
    add_known_struct(arg);
  } else {
    add_value(arg);
  }
  if (parameter_ == nullptr) return;
  if (arg.kind == ArgForm::structure) pad(parameter_->alignment);
  if (bytes_.size() != parameter_->size) {
    throw input_error("{}: this is {}, but the {} takes {} there", arg.term.place,
                      plural(bytes_.size(), "byte"), arguments_.callee_, wanted(true));
  }
}

std::string ArgumentPacker::wanted(bool with_size) const {
  if (parameter_ == nullptr) return type_ != nullptr ? type_->text : "a value of some type";
  const std::string size = plural(parameter_->size, "byte");
  if (type_ != nullptr) return with_size ? fmt::format("{} ({})", type_->text, size) : type_->text;
  return parameter_->type.empty() ? size : fmt::format(".{} ({})", parameter_->type, size);
}

Error ArgumentPacker::mismatch(const job::KernelArg& arg, std::string_view problem) const {
  return input_error("{}: the {} takes {} there, and {}", arg.term.place, arguments_.callee_,
                     wanted(), problem);
}

bool ArgumentPacker::is_address(const job::KernelArg& arg) const {
  const bool names_buffer = arg.kind == ArgForm::term && text_of(arg) != nullptr &&
                            context_.buffers.find(*text_of(arg)) != nullptr;
  return arg.kind == ArgForm::null || arg.kind == ArgForm::buffer ||
         arg.kind == ArgForm::buffer_as || names_buffer;
}

bool ArgumentPacker::is_unknown_name(const job::KernelArg& arg) const {
  return arg.kind == ArgForm::term && text_of(arg) != nullptr && expr::is_name(*text_of(arg)) &&
         !context_.scope.is_number(*text_of(arg));
}

const Buffer& ArgumentPacker::buffer_of(const job::KernelArg& arg) const {
  try {
    return context_.buffers.get(*text_of(arg), arg.term.place);
  } catch (const Error& error) {
    throw input_error("{}\nA {} makes no buffer: declare it under \"buffers\"", error.what(),
                      arguments_.callee_);
  }
}

Number ArgumentPacker::number(const job::Term& term) const {
  return if_known([&] { return context_.scope.number(term.value()); }).value_or(int64_t{1});
}

Number ArgumentPacker::part_of(const job::Term& term, std::string_view part) const {
  return number({term.place, fmt::format("{}({})", part, term.value().expression.text())});
}

DType ArgumentPacker::dtype_of(const job::KernelArg& arg, const Number& value) const {
  const bool is_scalar = type_ != nullptr && type_->scalar;
  std::optional<DType> implied = is_scalar ? type_->scalar : std::nullopt;
  if (!is_scalar && parameter_ != nullptr) implied = dtype_from_ptx(*parameter_, value);
  if (arg.kind == ArgForm::typed) {
    const bool is_alike = !implied || is_exact(*implied) == is_exact(arg.dtype);
    // In a struct, an integer of the right size may differ in its sign, as an enum's often does.
    const bool is_same_integer =
        is_in_struct_ && is_alike && is_exact(arg.dtype) && size_of(arg.dtype) == size_of(*implied);
    if (is_scalar ? type_->takes(arg.dtype) || is_same_integer : is_alike) return arg.dtype;
    throw mismatch(arg, fmt::format("this is {}", name_of(arg.dtype)));
  }
  if (implied) return *implied;
  throw mismatch(arg, type_ != nullptr
                          ? "this is a number; write {\"struct\": [...]}"
                          : "does not tell its type; state it, as in {\"float32\": 0.5}");
}

void ArgumentPacker::pad(size_t alignment) { bytes_.resize(round_up(bytes_.size(), alignment)); }

void ArgumentPacker::add_value(const job::KernelArg& arg) {
  const bool wants_pointer = type_ != nullptr && type_->is_pointer;
  const bool wants_number = type_ != nullptr && !wants_pointer && type_->scalar;
  if (is_address(arg) || (wants_pointer && is_unknown_name(arg))) {
    add_address(arg);
  } else if (arg.kind == ArgForm::list && (wants_pointer || parameter_ != nullptr)) {
    add_pointer_array(arg);
  } else if (wants_pointer) {
    throw mismatch(arg, "this is no buffer; give a buffer's name, or null");
  } else if (has_items(arg)) {
    if (wants_number) throw mismatch(arg, "this is a struct");
    add_stated_struct(arg);
  } else if (is_typed_complex(arg) && !wants_number) {
    add_number(arg, part_of(arg.term, "real"), part_dtype(arg.dtype));
    add_number(arg, part_of(arg.term, "imag"), part_dtype(arg.dtype));
  } else {
    const Number value = number(arg.term);
    add_number(arg, value, dtype_of(arg, value));
  }
}

void ArgumentPacker::add_address(const job::KernelArg& arg) {
  const bool is_null = arg.kind == ArgForm::null;
  const bool wants_float = parameter_ != nullptr && parameter_->type.starts_with('f');
  if (type_ != nullptr ? !type_->is_pointer : wants_float) {
    throw mismatch(
        arg, is_null ? "this is a null pointer" : fmt::format("\"{}\" is a buffer", *text_of(arg)));
  }
  pad(pointer_size);
  const size_t offset = bytes_.size();
  bytes_.resize(offset + pointer_size);
  if (is_null) return;

  const TensorType& type = buffer_of(arg).type;
  const DType dtype = arg.kind == ArgForm::buffer_as ? arg.dtype : type.dtype;
  if (type_ != nullptr && !type_->takes(dtype)) {
    throw mismatch(arg,
                   fmt::format("\"{0}\" is {1}; make it {2}, or pass its bytes as they are with "
                               "{{\"buffer\": \"{0}\", \"as\": \"{2}\"}}",
                               *text_of(arg), name_of(dtype), name_of(type_->element_dtype())));
  }
  const bool is_written = type_ == nullptr || !type_->points_to_const;
  arguments_.addresses_.push_back({value_, offset, context_.bound.operands.size()});
  context_.bound.operands.push_back({*text_of(arg), type, true, is_written});
}

void ArgumentPacker::add_tensor_map(const job::KernelArg& arg) {
  constexpr size_t map_bytes = 128;
  if (parameter_ == nullptr)
    throw input_error("{}: a tensor map must be an argument of its own", arg.term.place);
  if (parameter_->size != map_bytes) {
    throw mismatch(arg, "this is a tensor map; declare a `const __grid_constant__ CUtensorMap`");
  }
  const TensorType& type = buffer_of(arg).type;
  bytes_.resize(map_bytes);
  arguments_.tensor_maps_.push_back({{value_, 0, context_.bound.operands.size()},
                                     describe_tensor_map(arg, type, context_.scope)});
  context_.bound.operands.push_back({*text_of(arg), type, true, !arg.is_const});
}

void ArgumentPacker::add_pointer_array(const job::KernelArg& list) {
  const std::optional<loader::CppType> inner =
      type_ != nullptr ? type_->inner_pointer() : std::nullopt;
  if (type_ != nullptr && !inner) {
    throw mismatch(list, "a list is an array of pointers; a struct is written {\"struct\": [...]}");
  }
  const loader::CppType any_pointer = loader::parse_type("void*");
  const size_t array = arguments_.values_.size();
  arguments_.values_.emplace_back();
  ArgumentPacker items(arguments_, array, nullptr, inner ? &*inner : &any_pointer, context_);
  for (const job::KernelArg& item : list.fields) items.add_value(item);
  pad(pointer_size);
  arguments_.arrays_.push_back({value_, bytes_.size(), array});
  bytes_.resize(bytes_.size() + pointer_size);
}

void ArgumentPacker::add_number(const job::KernelArg& arg, const Number& value, DType dtype) {
  std::complex<double> element;
  at(arg.term.place, [&] { store_element(value, dtype, &element); });
  const auto bytes = std::as_bytes(std::span(&element, 1)).first(size_of(dtype));
  pad(bytes.size());
  bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
}

void ArgumentPacker::add_known_struct(const job::KernelArg& arg) {
  const loader::CppType& whole = *type_;
  const bool is_float_pair = whole.fields.size() == 2 && whole.field && !is_exact(*whole.field);
  const bool is_number = !is_address(arg) && !has_items(arg);
  size_t next = 0;
  if (arg.kind == ArgForm::structure && whole.is_complex) {
    add_fields(arg, whole, next);
  } else if (arg.kind == ArgForm::structure ||
             (arg.kind == ArgForm::list && parameter_ == nullptr)) {
    for (const job::KernelArg& item : arg.fields) add_fields(item, whole, next);
  } else if (is_number && is_float_pair &&
             (whole.is_complex || is_typed_complex(arg) ||
              to_double(part_of(arg.term, "imag")) != 0)) {
    add_complex(arg, whole, next);
  } else if (!is_number || arg.kind == ArgForm::typed) {
    // A typed number gives the struct's bytes. Of anything else, this says what is wrong.
    return add_value(arg);
  } else {
    throw mismatch(arg, "this is a number; write {\"struct\": [...]}");
  }
  type_ = &whole;
  if (next == whole.fields.size()) return;
  std::vector<std::string> types;
  types.reserve(whole.fields.size());
  for (const loader::CppType& field : whole.fields) types.push_back(field.text);
  throw mismatch(arg,
                 fmt::format("this has {}; its fields are {}", plural(next, "field"), join(types)));
}

void ArgumentPacker::add_fields(const job::KernelArg& arg, const loader::CppType& whole,
                                size_t& next) {
  const loader::CppType* field = next < whole.fields.size() ? &whole.fields[next] : nullptr;
  const bool is_array = arg.kind == ArgForm::list && field != nullptr && field->inner_pointer();
  if (has_items(arg) && !is_array) {
    // Two numbers for a complex field are its parts, and not two complex numbers.
    const bool are_parts = field != nullptr && field->starts_complex && arg.fields.size() == 2 &&
                           arg.kind == ArgForm::structure;
    for (const job::KernelArg& item : arg.fields) {
      if (are_parts && !has_items(item)) {
        add_field(item, whole, next);
      } else {
        add_fields(item, whole, next);
      }
    }
  } else if (field != nullptr && field->starts_complex &&
             (arg.kind == ArgForm::term || is_typed_complex(arg))) {
    add_complex(arg, whole, next);
  } else {
    add_field(arg, whole, next);
  }
}

void ArgumentPacker::add_field(const job::KernelArg& arg, const loader::CppType& whole,
                               size_t& next) {
  if (next < whole.fields.size()) {
    type_ = &whole.fields[next];
    is_in_struct_ = true;
    bytes_.resize(type_->offset);
    add_value(arg);
  }
  ++next;
}

void ArgumentPacker::add_complex(const job::KernelArg& arg, const loader::CppType& whole,
                                 size_t& next) {
  const loader::CppType& real = whole.fields[next];
  type_ = &whole;
  if (arg.kind == ArgForm::typed &&
      (!is_complex(arg.dtype) || part_dtype(arg.dtype) != real.scalar)) {
    throw mismatch(arg, fmt::format("this is {}", name_of(arg.dtype)));
  }
  bytes_.resize(real.offset);
  add_number(arg, part_of(arg.term, "real"), *real.scalar);
  add_number(arg, part_of(arg.term, "imag"), *real.scalar);
  next += 2;
}

DType ArgumentPacker::stated_dtype(const job::KernelArg& field) const {
  if (is_typed_complex(field)) return part_dtype(field.dtype);
  if (field.kind == ArgForm::typed) return field.dtype;
  throw input_error(
      "{}: a module does not tell the types of a struct's fields; state this one, as in "
      "{{\"float32\": 0.5}}",
      field.term.place);
}

size_t ArgumentPacker::alignment_of(const job::KernelArg& arg) const {
  if (is_address(arg)) return pointer_size;
  if (!has_items(arg)) return size_of(stated_dtype(arg));
  size_t alignment = 1;
  for (const job::KernelArg& field : arg.fields)
    alignment = std::max(alignment, alignment_of(field));
  return alignment;
}

void ArgumentPacker::add_stated_struct(const job::KernelArg& arg) {
  const size_t alignment = alignment_of(arg);
  pad(alignment);
  ArgumentPacker fields(arguments_, value_, nullptr, nullptr, context_);
  for (const job::KernelArg& field : arg.fields) fields.add_value(field);
  pad(alignment);
}

}  // namespace kerndock::steps
