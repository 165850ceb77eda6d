#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "ptx/syntax/translation_unit.hpp"

namespace kerndock::ptx {

/// A function or a variable, and the translation unit that declares it.
struct Symbol {
  const TranslationUnit* unit = nullptr;
  const Function* function = nullptr;
  const Variable* variable = nullptr;

  std::string_view name() const { return function ? function->name : variable->name; }
  Linkage linkage() const { return function ? function->linkage : variable->linkage; }
  bool is_defined() const {
    return function ? function->is_defined() : variable->linkage != Linkage::external;
  }
};

/// Parses translation units and resolves names between them. The texts must outlast it.
class Linker {
 public:
  explicit Linker(std::span<const std::string_view> texts);
  Linker(const Linker&) = delete;
  Linker& operator=(const Linker&) = delete;

  /// Returns the definition of `name` as seen from `unit`, or else its declaration, or else null.
  const Symbol* find(const TranslationUnit& unit, std::string_view name) const;

  /// Returns the definitions that were not overridden, in the order of the texts.
  std::vector<Symbol> definitions() const;

  /// Returns the value of a pointer to a function.
  uint64_t address_of(const Symbol& function) const;

 private:
  using Table = std::unordered_map<std::string_view, Symbol>;

  void add(Table& table, const Symbol& symbol);
  size_t index_of(const TranslationUnit& unit) const { return &unit - units_.data(); }

  std::vector<TranslationUnit> units_;
  std::vector<Table> tables_;
  Table exported_;
};

}  // namespace kerndock::ptx
