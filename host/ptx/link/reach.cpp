#include "ptx/link/reach.hpp"

#include <unordered_set>
#include <utility>

#include "core/round_up.hpp"

namespace kerndock::ptx {
namespace {

/// Calls `visit` with each function named from the lexer's place to the next semicolon.
template <class Visitor>
void visit_functions(const Linker& linker, const TranslationUnit& unit, Lexer& lexer,
                     const Visitor& visit) {
  for (; !lexer.at(";"); lexer.next()) {
    if (!lexer.at(TokenKind::word)) continue;
    const Symbol* symbol = linker.find(unit, lexer.peek().text);
    if (symbol && symbol->function && !symbol->function->is_kernel) visit(*symbol);
  }
}

/// Returns the functions whose address is taken. The whole module counts, since any kernel may have
/// stored a pointer for this one to call.
std::vector<Symbol> functions_with_pointers(const Linker& linker) {
  std::vector<Symbol> found;
  std::unordered_set<const Function*> seen;
  const auto keep = [&](const Symbol& symbol) {
    if (symbol.is_defined() && seen.insert(symbol.function).second) found.push_back(symbol);
  };
  for (const auto& [unit, function, variable] : linker.definitions()) {
    if (function) {
      Lexer lexer(unit->text.substr(0, function->body_end), function->body_begin);
      while (!lexer.at(TokenKind::end)) {
        if (lexer.next().text.starts_with("mov.")) visit_functions(linker, *unit, lexer, keep);
      }
    } else if (variable->initializer) {
      Lexer lexer(unit->text, *variable->initializer);
      visit_functions(linker, *unit, lexer, keep);
    }
  }
  return found;
}

class Search {
 public:
  explicit Search(const Linker& linker) : linker_(linker) {}

  Reach from(const Symbol& kernel) && {
    add(kernel);
    while (!waiting_.empty()) {
      const Symbol next = waiting_.back();
      waiting_.pop_back();
      scan(next);
    }
    return std::move(reach_);
  }

 private:
  void add(const Symbol& symbol) {
    if (symbol.function) {
      if (symbol.is_defined() && seen_.insert(symbol.function).second) waiting_.push_back(symbol);
    } else if (symbol.variable->space == Space::shared && seen_.insert(symbol.variable).second) {
      add_shared(*symbol.variable);
    }
  }

  void add_shared(const Variable& variable) {
    (variable.linkage == Linkage::external ? reach_.dynamic : reach_.shared).push_back(variable);
  }

  void add_pointed_to() {
    if (std::exchange(calls_pointers_, true)) return;
    reach_.pointed_to = functions_with_pointers(linker_);
    for (const Symbol& symbol : reach_.pointed_to) add(symbol);
  }

  void scan(const Symbol& symbol) {
    const Function& function = *symbol.function;
    Lexer lexer(symbol.unit->text.substr(0, function.body_end), function.body_begin);
    for (Token previous; !lexer.at(TokenKind::end);) {
      const bool is_extern = previous.text == ".extern";
      const bool starts_statement =
          previous.kind == TokenKind::mark || previous.kind == TokenKind::number;
      if (lexer.at(".shared") && (starts_statement || is_extern)) {
        const Linkage linkage = is_extern ? Linkage::external : Linkage::internal;
        for (const Variable& variable : parse_variables(lexer, linkage)) add_shared(variable);
        previous = {TokenKind::mark, ";"};
        continue;
      }
      previous = lexer.next();
      if (previous.text == ".callprototype" || previous.text == ".calltargets") add_pointed_to();
      if (previous.kind != TokenKind::word) continue;
      const Symbol* named = linker_.find(*symbol.unit, previous.text);
      // A kernel is named in order to launch it, and runs as a grid of its own.
      if (named && !(named->function && named->function->is_kernel)) add(*named);
    }
  }

  const Linker& linker_;
  Reach reach_;
  std::vector<Symbol> waiting_;
  std::unordered_set<const void*> seen_;
  bool calls_pointers_ = false;
};

}  // namespace

size_t Reach::static_shared() const {
  size_t bytes = 0;
  for (const Variable& variable : shared)
    bytes = round_up(bytes, variable.alignment) + variable.bytes;
  return bytes;
}

Reach reach_of(const Linker& linker, const Symbol& kernel) { return Search(linker).from(kernel); }

}  // namespace kerndock::ptx
