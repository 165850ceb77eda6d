#include "ptx/decode/program_builder.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/round_up.hpp"
#include "ptx/link/windows.hpp"

namespace kerndock::ptx {
namespace {

/// Unused addresses around each shared variable, so that an overrun does not land in the next.
constexpr uint32_t widest_shared_gap = 16 * 1024;
/// All the gaps together must leave the addresses below the bits of a block's rank.
constexpr uint32_t all_gap_bytes = shared_offset_mask / 2;
/// A descriptor of `wgmma` reaches only 256 KiB, which leaves this much for all the gaps on sm_90.
constexpr uint32_t hopper_gap_bytes = 26 * 1024;

bool is_toolkit_header(std::string file) {
  std::ranges::replace(file, '\\', '/');
  const size_t include = file.rfind("/include/");
  if (include == std::string::npos) return false;
  const std::string_view folder = std::string_view(file).substr(0, include);
  const std::string_view header = std::string_view(file).substr(include + 9);
  const auto in_folder = [&](std::string_view part) { return folder.find(part) != folder.npos; };
  const auto is_header = [&](std::string_view start) { return header.starts_with(start); };
  return std::ranges::any_of(std::array{"/targets/", "/nvidia/", "/CUDA/v"}, in_folder) ||
         std::ranges::any_of(std::array{"cccl/", "cub/", "thrust/", "cuda/", "crt/", "cuda_", "sm_",
                                        "device_atomic_functions", "cooperative_groups"},
                             is_header);
}

template <class T>
WarpStorage splat(T value) {
  WarpStorage result{};
  for (uint32_t lane = 0; lane < warp_size; ++lane) {
    std::memcpy(&result.bytes[lane * sizeof value], &value, sizeof value);
  }
  return result;
}

}  // namespace

ProgramBuilder::ProgramBuilder(const Linker& module_linker, const Globals& module_globals,
                               const Reach& reach, int target)
    : linker(module_linker), globals(module_globals) {
  place_shared(reach, target);
}

void ProgramBuilder::place_shared(const Reach& reach, int target) {
  const uint64_t room = target < 90 ? all_gap_bytes : hopper_gap_bytes;
  const uint64_t shared_gap =
      std::clamp<uint64_t>(room / (reach.shared.size() + 1) / 1024 * 1024, 1024, widest_shared_gap);
  uint64_t next = std::max<uint64_t>(shared_gap, 3 * reserved_address);
  for (const Variable& variable : reach.shared) {
    const auto address = static_cast<uint32_t>(round_up(next, variable.alignment));
    program.shared.push_back({source_name(variable.name), address, variable.bytes});
    shared_[variable.name.data()] = address;
    next = round_up(address + variable.bytes + shared_gap, 1024);
  }
  program.dynamic_shared.address = next;
  for (const Variable& variable : reach.dynamic) {
    program.dynamic_shared.name = source_name(variable.name);
    shared_[variable.name.data()] = next;
  }
}

uint32_t ProgramBuilder::shared_address(const Variable& variable) const {
  const auto found = shared_.find(variable.name.data());
  if (found == shared_.end()) throw plugin_error("cannot place the variable {}", variable.name);
  return found->second;
}

Operand ProgramBuilder::constant(ValueKind kind, uint64_t bits) {
  if (kind != ValueKind::wide) bits = static_cast<uint32_t>(bits);
  const auto [entry, is_new] = constants_.try_emplace({kind, bits}, program.constants.size());
  if (is_new)
    program.constants.push_back(kind == ValueKind::wide ? splat(bits) : splat<uint32_t>(bits));
  return {entry->second, Bank::constant, kind};
}

uint32_t ProgramBuilder::location(const std::string& file, int line,
                                  std::optional<uint32_t> caller) {
  std::vector<SourceLocation>& all = program.locations;
  const auto [entry, is_new] = locations_.try_emplace({line, caller, file}, all.size());
  if (!is_new) return entry->second;
  const bool in_toolkit = file == no_source || is_toolkit_header(file);
  if (in_toolkit && caller) {
    entry->second = *caller;
    return *caller;
  }
  if (caller && all[*caller].in_toolkit) caller.reset();
  all.push_back(
      {std::filesystem::path(file).lexically_normal().generic_string(), line, in_toolkit, caller});
  return entry->second;
}

const DecodedFunction& ProgramBuilder::code_of(const Symbol& function) {
  const DecodedFunction*& code = program.by_address[linker.address_of(function)];
  if (!code) {
    code = &program.functions.emplace_back(
        DecodedFunction{std::string(function.name()), functions_.size()});
    functions_.push_back(function);
  }
  return *code;
}

void ProgramBuilder::decode_waiting(bool lenient) {
  for (; decoded_ < functions_.size(); ++decoded_) {
    try {
      decode_body(*this, Symbol(functions_[decoded_]), program.functions[decoded_]);
    } catch (const Error& error) {
      if (!lenient) throw;
      program.functions[decoded_].refusal = error.what();
    }
  }
}

Program build_program(const Linker& linker, const Globals& globals, const Symbol& kernel,
                      const Reach& reach, ProgramForm form) {
  ProgramBuilder builder(linker, globals, reach, kernel.unit->target);
  builder.program.form = form;
  builder.code_of(kernel);
  builder.decode_waiting(false);
  for (const Symbol& function : reach.pointed_to) builder.code_of(function);
  builder.decode_waiting(true);
  builder.program.by_address.erase(linker.address_of(kernel));
  return std::move(builder.program);
}

}  // namespace kerndock::ptx
