#pragma once

#include <map>
#include <string_view>
#include <unordered_map>

#include "core/finding.hpp"
#include "ptx/code/program.hpp"
#include "ptx/link/globals.hpp"
#include "ptx/link/reach.hpp"

namespace kerndock::ptx {

/// Decodes a kernel and all that it can call.
Program build_program(const Linker& linker, const Globals& globals, const Symbol& kernel,
                      const Reach& reach, ProgramForm form);

/// Holds what the functions of one program share while they are decoded.
class ProgramBuilder {
 public:
  ProgramBuilder(const Linker& module_linker, const Globals& module_globals, const Reach& reach,
                 int target);

  Operand constant(ValueKind kind, uint64_t bits);
  /// Returns the index of a source location. `caller` is the call through which it was inlined.
  /// Code that was inlined from CUDA's headers takes the location of the author's own call.
  uint32_t location(const std::string& file, int line, std::optional<uint32_t> caller = {});
  uint32_t shared_address(const Variable& variable) const;

  /// Returns the place for a function's code, and queues the function for `decode_waiting`.
  const DecodedFunction& code_of(const Symbol& function);

  /// Decodes the queued functions. With `lenient`, one that cannot be decoded fails only when it is
  /// called.
  void decode_waiting(bool lenient);

  const Linker& linker;
  const Globals& globals;
  Program program;

 private:
  void place_shared(const Reach& reach, int target);

  std::map<std::pair<ValueKind, uint64_t>, uint32_t> constants_;
  std::map<std::tuple<int, std::optional<uint32_t>, std::string>, uint32_t> locations_;
  std::unordered_map<const char*, uint32_t> shared_;  // by where the name is declared
  std::vector<Symbol> functions_;                     // as in the program
  size_t decoded_ = 0;
};

/// Turns a function's text into code that is ready to run.
void decode_body(ProgramBuilder& builder, const Symbol& function, DecodedFunction& code);

}  // namespace kerndock::ptx
