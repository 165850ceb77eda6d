#include "ptx/link/linker.hpp"

#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

std::vector<Symbol> symbols_of(const TranslationUnit& unit) {
  std::vector<Symbol> symbols;
  symbols.reserve(unit.functions.size() + unit.variables.size());
  for (const Function& function : unit.functions) symbols.push_back({&unit, &function, nullptr});
  for (const Variable& variable : unit.variables) symbols.push_back({&unit, nullptr, &variable});
  return symbols;
}

}  // namespace

Linker::Linker(std::span<const std::string_view> texts) : tables_(texts.size()) {
  for (const std::string_view text : texts) units_.push_back(parse_unit(text));
  for (const TranslationUnit& unit : units_) {
    Table& table = tables_[index_of(unit)];
    for (const Symbol& symbol : symbols_of(unit)) add(table, symbol);
    for (const auto& [alias, name] : unit.aliases) {
      const auto aliased = table.find(name);
      if (aliased == table.end()) continue;
      const Symbol symbol = aliased->second;
      table[alias] = symbol;
      exported_.emplace(alias, symbol);
    }
  }
}

void Linker::add(Table& table, const Symbol& symbol) {
  Symbol& own = table.emplace(symbol.name(), symbol).first->second;
  if (!symbol.is_defined()) return;
  own = symbol;
  if (symbol.linkage() == Linkage::internal) return;
  Symbol& shared = exported_.emplace(symbol.name(), symbol).first->second;
  if (shared.linkage() == Linkage::weak && symbol.linkage() != Linkage::weak) shared = symbol;
}

const Symbol* Linker::find(const TranslationUnit& unit, std::string_view name) const {
  const Table& table = tables_[index_of(unit)];
  const auto own = table.find(name);
  if (own == table.end()) return nullptr;
  if (own->second.is_defined() && own->second.linkage() != Linkage::weak) return &own->second;
  const auto shared = exported_.find(name);
  return shared == exported_.end() ? &own->second : &shared->second;
}

std::vector<Symbol> Linker::definitions() const {
  std::vector<Symbol> kept;
  for (const TranslationUnit& unit : units_) {
    for (const Symbol& symbol : symbols_of(unit)) {
      const Symbol* chosen = find(unit, symbol.name());
      if (symbol.is_defined() && chosen->function == symbol.function &&
          chosen->variable == symbol.variable) {
        kept.push_back(symbol);
      }
    }
  }
  return kept;
}

uint64_t Linker::address_of(const Symbol& function) const {
  const uint64_t position = function.function - function.unit->functions.data();
  return function_window + (position * units_.size() + index_of(*function.unit)) * 16;
}

}  // namespace kerndock::ptx
