#include "inspection/resources.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/parse_all.hpp"
#include "core/round_up.hpp"
#include "core/text.hpp"
#include "platform/output_file.hpp"
#include "platform/process.hpp"
#include "platform/temp_folder.hpp"

namespace kerndock::inspection {
namespace {

/// The limits of one multiprocessor.
struct Multiprocessor {
  int capability;
  uint32_t warps;
  uint32_t blocks;
  uint32_t shared_kib;
  uint32_t reserved_shared;  // the bytes that the system takes for each block
  uint32_t shared_granule;
};

constexpr Multiprocessor multiprocessors[] = {
    {75, 32, 16, 64, 0, 256},      {80, 64, 32, 164, 1024, 128}, {86, 48, 16, 100, 1024, 128},
    {87, 48, 16, 164, 1024, 128},  {89, 48, 24, 100, 1024, 128}, {90, 64, 32, 228, 1024, 128},
    {100, 64, 32, 228, 1024, 128}, {120, 48, 24, 100, 1024, 128}};

/// The register file has four parts, and a warp takes its registers from one of them.
constexpr uint32_t register_parts = 4;
constexpr uint32_t registers_in_part = 16384;
constexpr uint32_t register_granule = 256;

const Multiprocessor& multiprocessor_of(int capability) {
  const auto* found = std::ranges::find(multiprocessors, capability, &Multiprocessor::capability);
  if (found != std::end(multiprocessors)) return *found;
  throw input_error("the limits of sm_{} are not known", capability);
}

/// Returns the number that stands before the first `label` in the assembler's report, or zero.
uint32_t number_before(std::string_view text, std::string_view label) {
  const size_t end = text.find(label);
  uint32_t number = 0;
  if (end == text.npos) return number;
  const size_t start = text.rfind(' ', end - 1) + 1;
  return parse_all(text.substr(start, end - start), number) == std::errc{} ? number : 0;
}

/// Assembles the kernels of one PTX text for one GPU, and returns the assembler's report.
std::string assemble(const std::filesystem::path& ptxas, const std::string& code,
                     const std::string& target, const std::vector<KernelProfile*>& kernels) {
  const platform::TempFolder folder;
  const std::filesystem::path file = folder.path() / "kernels.ptx";
  platform::write_file(file, code);
  platform::Command command{
      ptxas, {"-v", "-arch=" + target, file.string(), "-o", (folder.path() / "kernels").string()}};
  for (const KernelProfile* kernel : kernels) command.arguments.push_back("-e=" + kernel->symbol);
  platform::ProgramResult result = platform::run_program(command);
  if (!result.succeeded) {  // Relocatable code needs other files, unless it is left unlinked.
    command.arguments.emplace_back("-c");
    result = platform::run_program(command);
  }
  if (result.succeeded) return result.output;
  throw input_error("{}", replace_each(split(result.output, '\n')[0], file.string(), "its PTX"));
}

void read_resources(std::string_view report, int capability, KernelProfile& kernel) {
  // Warnings name entry functions too, and come before the figures of all kernels.
  const size_t start = report.find(fmt::format("Compiling entry function '{}'", kernel.symbol));
  if (start == report.npos) throw input_error("the assembler has not reported on it");
  report.remove_prefix(start);
  Resources resources{.target = fmt::format("sm_{}", capability),
                      .registers = number_before(report, " registers"),
                      .spill_store_bytes = number_before(report, " bytes spill stores"),
                      .spill_load_bytes = number_before(report, " bytes spill loads"),
                      .stack_bytes = number_before(report, " bytes stack frame")};
  find_occupancy(capability, kernel.block_threads, kernel.shared_bytes, resources);
  kernel.resources = resources;
}

}  // namespace

int parse_target(const std::string& name) {
  std::vector<std::string> names;
  for (const Multiprocessor& known : multiprocessors) {
    names.push_back(fmt::format("sm_{}", known.capability));
    if (names.back() == to_lower(name)) return known.capability;
  }
  throw input_error("give one of {}", join(names));
}

void find_occupancy(int capability, uint32_t block_threads, uint64_t shared_bytes,
                    Resources& resources) {
  const Multiprocessor& limits = multiprocessor_of(capability);
  const uint64_t warps = (block_threads + 31) / 32;
  const uint64_t warp_registers =
      round_up(32 * std::max(resources.registers, 1U), register_granule);
  const uint64_t shared = round_up(shared_bytes + limits.reserved_shared, limits.shared_granule);
  const std::pair<uint64_t, const char*> blocks[] = {
      {std::min<uint64_t>(limits.warps / warps, limits.blocks), "block size"},
      {registers_in_part / warp_registers * register_parts / warps, "registers"},
      {limits.shared_kib * uint64_t{1024} / std::max<uint64_t>(shared, 1), "shared memory"}};
  const auto& [resident, limit] =
      *std::ranges::min_element(blocks, {}, &std::pair<uint64_t, const char*>::first);
  resources.occupancy = static_cast<double>(resident * warps) / limits.warps;
  resources.limit = resident * warps < limits.warps ? limit : "";
}

void add_resources(Profile& profile, const std::filesystem::path& ptxas,
                   std::optional<int> capability) {
  std::map<std::string, std::vector<KernelProfile*>> by_code;
  for (KernelProfile& kernel : profile.kernels) by_code[kernel.code].push_back(&kernel);
  for (const auto& [digest, kernels] : by_code) {
    const std::string& code = profile.code[digest];
    const int chosen = capability.value_or(std::max(kernels[0]->architecture, 80));
    std::string target = fmt::format("sm_{}", chosen);
    if (code.find(fmt::format(".target {}a", target)) != code.npos) target += 'a';
    try {
      const std::string report = assemble(ptxas, code, target, kernels);
      for (KernelProfile* kernel : kernels) read_resources(report, chosen, *kernel);
    } catch (const Error& error) {
      profile.notes.push_back(fmt::format("the registers of {} on {} are not known: {}",
                                          kernels[0]->name(), target, error.what()));
    }
  }
}

}  // namespace kerndock::inspection
