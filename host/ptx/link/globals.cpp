#include "ptx/link/globals.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "ptx/syntax/constant.hpp"

namespace kerndock::ptx {

Globals::Globals(const Linker& linker, Memory& memory, const Globals* original) : linker_(linker) {
  std::vector<Symbol> symbols = linker.definitions();
  std::erase_if(symbols, [](const Symbol& symbol) {
    return !symbol.variable || symbol.variable->space == Space::shared;
  });
  for (const Symbol& symbol : symbols) {
    std::shared_ptr<std::byte>& storage = storage_[symbol.variable];
    if (symbol.variable->is_managed && original != nullptr) {
      storage = original->managed_.at(managed_.size());
    } else {
      const std::string name = source_name(symbol.name());
      const HostAccess access =
          symbol.variable->is_managed ? HostAccess::allowed : HostAccess::forbidden;
      storage.reset(memory.allocate(symbol.variable->bytes, {name, MemoryLabel::untyped, access}),
                    ReleaseMemory{&memory});
    }
    if (symbol.variable->is_managed) managed_.push_back(storage);
  }
  for (const Symbol& symbol : symbols) {
    if (!symbol.variable->initializer) continue;
    if (symbol.variable->is_managed && original != nullptr) continue;
    Lexer lexer(symbol.unit->text, *symbol.variable->initializer);
    const std::span<std::byte> bytes = bytes_of(*symbol.variable);
    initialize(symbol, lexer, 0, {memory.on_host(bytes.data()), bytes.size()});
  }
}

std::span<std::byte> Globals::bytes_of(const Variable& variable) const {
  return {storage_.at(&variable).get(), variable.bytes};
}

uint64_t Globals::address_of(const Symbol& symbol) const {
  if (symbol.function) return linker_.address_of(symbol);
  const auto found = storage_.find(symbol.variable);
  if (found == storage_.end()) {
    throw plugin_error("the variable {} is used, but no unit defines it in global memory",
                       symbol.name());
  }
  return reinterpret_cast<uintptr_t>(found->second.get());
}

bool Globals::is_constant(uint64_t address) const {
  return std::ranges::any_of(storage_, [&](const auto& entry) {
    const auto& [variable, memory] = entry;
    return variable->space == Space::constant &&
           address - reinterpret_cast<uintptr_t>(memory.get()) < variable->bytes;
  });
}

void Globals::initialize(const Symbol& symbol, Lexer& lexer, size_t axis,
                         std::span<std::byte> target) {
  const Variable& variable = *symbol.variable;
  const size_t rank = variable.extents.size() + (variable.width > 1 ? 1 : 0);
  if (axis == rank) {
    const uint64_t value = parse_value(symbol, lexer);
    std::memcpy(target.data(), &value, std::min(target.size(), sizeof value));
    return;
  }
  const size_t extent = axis < variable.extents.size() ? variable.extents[axis] : variable.width;
  lexer.expect("{");
  for (size_t i = 0; !lexer.accept("}"); ++i) {
    if (i > 0) lexer.expect(",");
    if (i >= extent) throw lexer.error(fmt::format("too many values for {}", variable.name));
    const size_t step = target.size() / extent;
    initialize(symbol, lexer, axis + 1, target.subspan(i * step, step));
  }
}

uint64_t Globals::parse_value(const Symbol& symbol, Lexer& lexer) const {
  if (lexer.at(TokenKind::word)) return parse_pointer(*symbol.unit, lexer);
  const Constant value = parse_constant(lexer);
  if (value.bits == 0 || !lexer.accept("(")) return value.as(symbol.variable->type);
  // 0xFF00(pointer) is one byte of a pointer in a packed struct.
  const uint64_t whole =
      lexer.at(TokenKind::word) ? parse_pointer(*symbol.unit, lexer) : parse_constant(lexer).bits;
  lexer.expect(")");
  return (whole & value.bits) >> std::countr_zero(value.bits);
}

uint64_t Globals::parse_pointer(const TranslationUnit& unit, Lexer& lexer) const {
  const bool wrapped = lexer.accept("generic");
  if (wrapped) lexer.expect("(");
  const Symbol* symbol = linker_.find(unit, lexer.peek().text);
  if (!symbol) throw lexer.unexpected("the name of a variable or a function");
  lexer.next();
  if (wrapped) lexer.expect(")");
  return address_of(*symbol) + parse_offset(lexer);
}

}  // namespace kerndock::ptx
