#include "fusion/element_reader.hpp"

#include <array>

#include "ptx/syntax/statement.hpp"

namespace kerndock::fusion {
namespace {

using ptx::Lexer;
using ptx::Statement;
using ptx::TokenKind;
using Form = ptx::ParsedOperand::Form;

/// The instructions whose results depend on nothing but their operands.
constexpr auto computing_opcodes = std::to_array<std::string_view>(
    {"abs",  "add",   "addc",  "and",  "bfe",      "bfi",  "bfind", "bmsk", "bra",  "brev", "brx",
     "call", "clz",   "cnot",  "cos",  "copysign", "cvt",  "cvta",  "div",  "dp2a", "dp4a", "ex2",
     "fma",  "fns",   "ld",    "lg2",  "lop3",     "mad",  "mad24", "madc", "max",  "min",  "mov",
     "mul",  "mul24", "neg",   "not",  "or",       "popc", "prmt",  "rcp",  "rem",  "ret",  "rsqrt",
     "sad",  "selp",  "set",   "setp", "shf",      "shl",  "shr",   "sin",  "slct", "sqrt", "st",
     "sub",  "subc",  "szext", "tanh", "testp",    "xor"});

/// The names of the constant tables in CUDA's maths library start with this.
constexpr std::string_view maths_table_prefix = "__cudart_";

/// Thrown with the reason why a function cannot be pasted.
struct Obstacle : std::runtime_error {
  using std::runtime_error::runtime_error;
};

bool has_modifier(const Statement& statement, std::string_view modifier) {
  return std::ranges::count(statement.modifiers, modifier) > 0;
}

std::optional<ptx::Type> type_of(const Statement& statement) {
  return statement.modifiers.empty() ? std::nullopt : ptx::find_type(statement.modifiers.back());
}

/// Whether this is a sum or a product of floats that the assembler may merge with another.
bool leaves_rounding_open(const Statement& statement) {
  const std::optional<ptx::Type> type = type_of(statement);
  if (!type || !(ptx::is_float(*type) || ptx::is_half(*type))) return false;
  if (statement.opcode != "add" && statement.opcode != "sub" && statement.opcode != "mul") {
    return false;
  }
  return std::ranges::none_of(std::array{"rn", "rz", "rm", "rp"},
                              [&](const char* mode) { return has_modifier(statement, mode); });
}

/// Reads an element function, and all that it calls.
class ElementReader {
 public:
  ElementReader(const ptx::TranslationUnit& unit, std::string_view suffix)
      : unit_(unit), suffix_(suffix) {}

  Element read(const ptx::Function& kernel, std::span<const ElementParameter> parameters) {
    Body body{.parameters = parameters, .is_kernel = true};
    for (const ptx::Variable& parameter : kernel.parameters) {
      body.parameter_names.push_back(parameter.name);
    }
    read_body(kernel, body);
    if (reaches_memory_ && !uses_maths_table_) throw Obstacle("it reads or writes an array");

    element_.code = "{\n";
    if (body.needs_spares) {
      element_.code +=
          ".reg .b16 %cut16;\n.reg .b32 %cut32, %cut_low, %cut_high;\n.reg .b64 %cut64;\n";
    }
    element_.code += body.code + (body.returns_early ? "ELEMENT_END:\n}\n" : "}\n");
    element_.may_contract = has_open_product_ && has_open_sum_;
    element_.stores_parts = body.stores_parts;
    element_.target = unit_.target;
    Lexer header(unit_.text);
    header.expect(".version");
    element_.ptx_version = header.next().text;
    return std::move(element_);
  }

 private:
  /// What is known of the function that is being read.
  struct Body {
    std::span<const ElementParameter> parameters;
    bool is_kernel = false;
    std::vector<std::string_view> parameter_names;
    /// The bytes of each register. A family such as %r<8> is listed as %r.
    std::map<std::string_view, size_t> register_bytes;
    /// The registers that hold a pointer parameter, each with the parameter's index.
    std::map<std::string_view, size_t> pointers;
    std::string code;
    bool needs_spares = false;
    bool returns_early = false;
    bool stores_parts = false;

    std::optional<size_t> bytes_of(std::string_view name) const {
      auto found = register_bytes.find(name);
      if (found == register_bytes.end()) {
        found = register_bytes.find(name.substr(0, name.find_last_not_of("0123456789") + 1));
      }
      return found != register_bytes.end() ? std::optional(found->second) : std::nullopt;
    }
  };

  /// Some bytes of a parameter, as a load or a store names them.
  struct Field {
    size_t parameter;
    size_t offset;
    ptx::Type type;
  };

  void read_body(const ptx::Function& function, Body& body) {
    Lexer lexer(unit_.text.substr(0, function.body_end), function.body_begin);
    while (!lexer.at(TokenKind::end)) {
      const size_t begin = lexer.offset();
      Lexer ahead = lexer;
      ahead.next();
      if (lexer.at(".loc")) {
        lexer.skip_line();
      } else if (lexer.at("{") || lexer.at("}") || lexer.at(";")) {
        body.code += lexer.at(";") ? "" : std::string(lexer.peek().text) + '\n';
        lexer = ahead;
      } else if (ahead.accept(":")) {
        body.code += std::string(lexer.peek().text) + ":\n";
        lexer = ahead;
      } else if (lexer.at(TokenKind::directive)) {
        read_directive(lexer, body);
        body.code += copy(begin, lexer.offset(), nullptr);
      } else {
        const Statement statement = ptx::parse_statement(lexer);
        read_statement(statement, lexer, body);
      }
    }
  }

  static void read_directive(Lexer& lexer, Body& body) {
    if (lexer.at(".shared")) throw Obstacle("it uses shared memory");
    if (lexer.at(".callprototype")) throw Obstacle("it calls a function through a pointer");
    if (!lexer.at(".reg")) return lexer.skip_statement();
    for (const ptx::Variable& variable : ptx::parse_variables(lexer, ptx::Linkage::internal)) {
      body.register_bytes[variable.name] = ptx::size_of(variable.type);
    }
  }

  /// `rest` stands after the statement.
  void read_statement(const Statement& statement, Lexer rest, Body& body) {
    if (std::ranges::count(computing_opcodes, statement.opcode) == 0) {
      throw Obstacle(fmt::format("it has the instruction {}", statement.opcode));
    }
    ++element_.instructions;
    if (body.is_kernel && statement.opcode == "ret") {
      if (rest.accept("}") && rest.at(TokenKind::end)) return;
      body.code += guard_of(statement) + "bra ELEMENT_END;\n";
      body.returns_early = true;
      return;
    }
    if (body.is_kernel && rewrite_parameter_use(statement, body)) return;

    const bool is_access = statement.opcode == "ld" || statement.opcode == "st";
    reaches_memory_ = reaches_memory_ || (is_access && !has_modifier(statement, "param"));
    std::string text = copy(statement.offset, rest.offset(), &body);
    if (leaves_rounding_open(statement)) {
      (statement.opcode == "mul" ? has_open_product_ : has_open_sum_) = true;
      text.insert(text.find(statement.text) + statement.opcode.size(), ".rn");
    }
    body.code += text;
  }

  static std::string guard_of(const Statement& statement) {
    if (!statement.guard) return "";
    return fmt::format("@{}{} ", statement.guard->negated ? "!" : "", statement.guard->name);
  }

  /// Returns whether the statement is a load or a store of a parameter, or moves a pointer to one.
  static bool rewrite_parameter_use(const Statement& statement, Body& body) {
    if (statement.operands.size() != 2 || statement.guard) return false;
    const bool is_store = statement.opcode == "st";
    const ptx::ParsedOperand& place = statement.operands[is_store ? 0 : 1];
    const ptx::ParsedOperand& value = statement.operands[is_store ? 1 : 0];
    const auto named = std::ranges::find(body.parameter_names, place.name);
    const auto pointer = body.pointers.find(place.name);
    const bool is_named = named != body.parameter_names.end();
    if (!is_named && pointer == body.pointers.end()) return false;
    const size_t parameter = is_named ? named - body.parameter_names.begin() : pointer->second;

    const bool loads_pointer = is_named && body.parameters[parameter].is_pointer;
    const bool moves_pointer =
        !is_named && (statement.opcode == "cvta" || statement.opcode == "mov");
    if ((loads_pointer && statement.opcode == "ld") || moves_pointer) {
      const bool is_new = body.pointers.emplace(value.name, parameter).first->second == parameter;
      return is_new && value.form == Form::name && place.offset == 0;
    }
    const std::optional<ptx::Type> type = type_of(statement);
    if (place.form != Form::address || !type || !(is_store || statement.opcode == "ld"))
      return false;

    Field field{parameter, static_cast<size_t>(place.offset), *type};
    for (const ptx::ParsedOperand& item :
         value.form == Form::vector ? std::span(value.items) : std::span(&value, 1)) {
      const size_t bytes = ptx::size_of(*type);
      if (field.offset % bytes != 0 || bytes > 8 ||
          field.offset + bytes > size_of(body.parameters[parameter].dtype)) {
        throw Obstacle(
            fmt::format("it reaches outside the element of parameter {}", parameter + 1));
      }
      is_store ? store(field, item, body) : load(field, item.name, body);
      field.offset += bytes;
    }
    return true;
  }

  static std::string register_of(const Field& field) {
    return fmt::format("{0}{1}{0}", Element::register_mark, 2 * field.parameter + field.offset / 8);
  }

  static void load(const Field& field, std::string_view to, Body& body) {
    const size_t held = 8 * register_bytes(body.parameters[field.parameter].dtype);
    const size_t bits = size_t{8} * ptx::size_of(field.type);
    const size_t wanted = 8 * body.bytes_of(to).value_or(0);
    std::string from = register_of(field);
    if (field.offset % 8 != 0) {
      body.code += fmt::format("shr.b{0} %cut{0}, {1}, {2};\n", held, from, field.offset % 8 * 8);
      from = fmt::format("%cut{}", held);
      body.needs_spares = true;
    }
    if (bits != held || bits != wanted) {
      const char sign = ptx::is_signed(field.type) ? 's' : 'u';
      body.code += fmt::format("cvt.{0}{1}.{0}{2} %cut{1}, {3};\n", sign, wanted, bits, from);
      from = fmt::format("%cut{}", wanted);
      body.needs_spares = true;
    }
    body.code += fmt::format("mov.b{} {}, {};\n", wanted, to, from);
  }

  static void store(const Field& field, const ptx::ParsedOperand& value, Body& body) {
    const DType dtype = body.parameters[field.parameter].dtype;
    const size_t held = 8 * register_bytes(dtype);
    const size_t bytes = ptx::size_of(field.type);
    const bool is_number = value.form == Form::number;
    const size_t given = is_number ? held : 8 * body.bytes_of(value.name).value_or(0);
    const std::string from =
        is_number
            ? fmt::format("{:#x}", value.number.as(field.type) & (UINT64_MAX >> (64 - 8 * bytes)))
            : std::string(value.name);
    const std::string to = register_of(field);
    const bool is_whole = bytes == std::min<size_t>(size_of(dtype), 8);
    if (is_whole && given == held) {
      body.code += fmt::format("mov.b{} {}, {};\n", held, to, from);
      return;
    }
    body.needs_spares = true;
    body.code += fmt::format("mov.b{0} %cut{0}, {1};\n", given, from);
    if (is_whole) {
      body.code += fmt::format("cvt.u{0}.u{1} {2}, %cut{1};\n", held, given, to);
      return;
    }
    if (given != 32) body.code += fmt::format("cvt.u32.u{0} %cut32, %cut{0};\n", given);
    store_part(field, held, body);
  }

  /// Puts %cut32 into a part of an element's register. It works on words of 32 bits, because CUDA
  /// 13.0's assembler can lose a conversion to float whose result goes into a `bfi.b64`.
  static void store_part(const Field& field, size_t held, Body& body) {
    const std::string to = register_of(field);
    const size_t bits = size_t{8} * ptx::size_of(field.type);
    const std::string_view word = field.offset % 8 < 4 ? "%cut_low" : "%cut_high";
    body.stores_parts = true;
    body.code += held == 64 ? fmt::format("mov.b64 {{%cut_low, %cut_high}}, {};\n", to)
                            : fmt::format("cvt.u32.u{} %cut_low, {};\n", held, to);
    body.code += bits == 32 ? fmt::format("mov.b32 {}, %cut32;\n", word)
                            : fmt::format("bfi.b32 {0}, %cut32, {0}, {1}, {2};\n", word,
                                          field.offset % 4 * 8, bits);
    body.code += held == 64 ? fmt::format("mov.b64 {}, {{%cut_low, %cut_high}};\n", to)
                            : fmt::format("cvt.u{}.u32 {}, %cut_low;\n", held, to);
  }

  /// Copies a piece of the text without its comments, and adds the definitions that it names. With
  /// a `body`, it also checks the registers.
  std::string copy(size_t begin, size_t end, const Body* body) {
    std::string text;
    Lexer lexer(unit_.text.substr(0, end), begin);
    for (size_t last_end = begin; !lexer.at(TokenKind::end);) {
      if (lexer.offset() != last_end) text += ' ';
      last_end = lexer.offset() + lexer.peek().text.size();
      const ptx::Token token = lexer.next();
      text += token.text;
      if (token.kind != TokenKind::word) continue;
      if (body != nullptr) check_word(token.text, *body);
      if (token.text.front() != '%' && define(token.text)) text += suffix_;
    }
    return text + '\n';
  }

  static void check_word(std::string_view word, const Body& body) {
    if (body.pointers.contains(word) || std::ranges::count(body.parameter_names, word) > 0) {
      throw Obstacle("it takes the address of an argument, as code that is built with -G does");
    }
    if (word.front() == '%' && !body.bytes_of(word)) {
      throw Obstacle(fmt::format("it reads the special register {}", word));
    }
  }

  /// Adds the definition of `name`, and returns true, if that is one of the unit's own names.
  bool define(std::string_view name) {
    if (const auto known = is_defined_.find(name); known != is_defined_.end()) {
      if (!known->second) throw Obstacle("it calls a function that calls itself");
      return true;
    }
    const auto variable = std::ranges::find(unit_.variables, name, &ptx::Variable::name);
    if (variable != unit_.variables.end()) {
      define_table(*variable);
      return true;
    }
    bool is_declared = false;
    for (const ptx::Function& function : unit_.functions) {
      if (function.name != name || function.is_kernel) continue;
      is_declared = true;
      if (!function.is_defined()) continue;
      define_function(function);
      return true;
    }
    if (is_declared) throw Obstacle(fmt::format("it calls {}", name));
    return false;
  }

  size_t offset_of(std::string_view part) const { return part.data() - unit_.text.data(); }

  void define_table(const ptx::Variable& variable) {
    if (!variable.name.starts_with(maths_table_prefix)) {
      throw Obstacle(fmt::format("it uses the variable {}", ptx::source_name(variable.name)));
    }
    uses_maths_table_ = true;
    is_defined_[variable.name] = true;
    const size_t name = offset_of(variable.name);
    const size_t begin =
        unit_.text.rfind(variable.space == ptx::Space::global ? ".global" : ".const", name);
    element_.definitions.push_back(copy(begin, unit_.text.find(';', name) + 1, nullptr));
  }

  void define_function(const ptx::Function& function) {
    is_defined_[function.name] = false;
    Body body;
    for (const auto* list : {&function.parameters, &function.results}) {
      for (const ptx::Variable& one : *list) body.register_bytes[one.name] = one.bytes;
    }
    read_body(function, body);
    is_defined_[function.name] = true;
    const size_t begin = unit_.text.rfind(".func", offset_of(function.name));
    element_.definitions.push_back(copy(begin, function.body_begin, nullptr) + body.code);
  }

  const ptx::TranslationUnit& unit_;
  std::string_view suffix_;
  Element element_;
  /// The definitions that have been met. A function has false while it is being read.
  std::map<std::string_view, bool> is_defined_;
  bool has_open_product_ = false;
  bool has_open_sum_ = false;
  bool reaches_memory_ = false;
  bool uses_maths_table_ = false;
};

}  // namespace

Element read_element(const ptx::TranslationUnit& unit, const ptx::Function& kernel,
                     std::span<const ElementParameter> parameters, std::string_view suffix) {
  try {
    return ElementReader(unit, suffix).read(kernel, parameters);
  } catch (const Obstacle& obstacle) {
    return {.obstacle = obstacle.what()};
  }
}

}  // namespace kerndock::fusion
