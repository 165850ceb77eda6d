#include "cuda_api/divert.hpp"

#include <algorithm>
#include <optional>

namespace kerndock::cuda_api {
namespace {

constexpr std::string_view runtime_function_names[] = {
#include "runtime_functions.inc"
};

constexpr std::string_view runtime_suffixes[] = {"_ptsz", "_ptds", "_v2", "_v3"};
constexpr size_t suffix_combinations = size_t{1} << std::size(runtime_suffixes);

/// Returns a number of its own for each symbol that a runtime may have, and nullopt for any other.
/// A program may give its own functions names such as cudaCheck, so the prefix does not decide.
std::optional<size_t> runtime_symbol_number(std::string_view symbol) {
  if (!symbol.starts_with("cuda") && !symbol.starts_with("__cuda")) return std::nullopt;
  size_t suffixes = 0;
  for (const std::string_view suffix : runtime_suffixes) {
    suffixes *= 2;
    if (!symbol.ends_with(suffix)) continue;
    symbol.remove_suffix(suffix.size());
    ++suffixes;
  }
  const auto* found = std::ranges::lower_bound(runtime_function_names, symbol);
  if (found == std::end(runtime_function_names) || *found != symbol) return std::nullopt;
  return (found - runtime_function_names) * suffix_combinations + suffixes;
}

/// The Diversion of each symbol, for CUDA 11, 12 and 13. All the copies of a runtime share them, so
/// that loading a library again and again takes no more memory.
std::atomic<platform::Diversion*>
    known_diversions[3][std::size(runtime_function_names) * suffix_combinations];

/// Tells the runtime's major version from the functions that it has.
int runtime_version_of(const platform::FunctionTable& functions) {
  if (functions.find("cudaGetDeviceProperties_v2") != nullptr) return 12000;
  return functions.find("cudaLibraryLoadData") != nullptr ? 13000 : 11000;
}

}  // namespace

bool divert_runtime(const platform::FunctionTable& functions, platform::SelectFunction select) {
  std::byte* first = functions.find("__cudaRegisterFatBinary");
  if (first == nullptr) return false;
  std::byte* last = first;
  for (size_t index = 0; index < functions.size(); ++index) {
    const auto [name, address] = functions[index];
    if (!runtime_symbol_number(name)) continue;
    first = std::min(first, address);
    last = std::max(last, address);
  }
  const int version = runtime_version_of(functions);
  const platform::WritableCode code(first, last);
  for (size_t index = 0; code && index < functions.size(); ++index) {
    const auto [name, address] = functions[index];
    const std::optional<size_t> number = runtime_symbol_number(name);
    if (!number) continue;
    std::atomic<platform::Diversion*>& diversion = known_diversions[version / 1000 - 11][*number];
    if (diversion == nullptr) diversion = platform::make_diversion(select, name, version);
    code.divert(address, diversion);
  }
  return static_cast<bool>(code);
}

bool is_vendor_library(std::string_view file_name) {
  constexpr std::string_view prefixes[] = {
      "libcublas",   "libcudnn",    "libcufft", "libcurand", "libcusolver",
      "libcusparse", "libcutensor", "libnccl",  "libnpp",    "libnvjpeg",
      "libcupti",    "libnvinfer",  "libcufile"};
  return std::ranges::any_of(
      prefixes, [&](std::string_view prefix) { return file_name.starts_with(prefix); });
}

void divert_nvrtc(const platform::FunctionTable& functions) {
  constexpr std::string_view replacements[][2] = {{"nvrtcGetCUBINSize", "nvrtcGetPTXSize"},
                                                  {"nvrtcGetCUBIN", "nvrtcGetPTX"}};
  for (const auto& [name, replacement] : replacements) {
    std::byte* function = functions.find(name);
    const std::byte* other = function != nullptr ? functions.find(replacement) : nullptr;
    if (other == nullptr) return;
    platform::WritableCode(function, function).redirect(function, other);
  }
}

}  // namespace kerndock::cuda_api
