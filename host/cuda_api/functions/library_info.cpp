// What the runtime and the driver say about themselves: errors, versions and entry points.

#include <cstring>

#include "cuda_api/divert.hpp"
#include "cuda_api/functions/rows.hpp"

namespace kerndock::cuda_api {
namespace {

constexpr const char* unknown_error = "unrecognized error code";

const char* name_runtime_error(int code) {
  const char* name = runtime_error_name(code);
  return name != nullptr ? name : unknown_error;
}

const char* describe_runtime_error(int code) {
  const char* description = error_description(code);
  return description != nullptr ? description : unknown_error;
}

void name_driver_error(ApiCall& /*call*/, int code, const char** name) {
  given(name) = driver_error_name(code);
  require(*name != nullptr);
}

void describe_driver_error(ApiCall& /*call*/, int code, const char** description) {
  given(description) = driver_error_name(code) != nullptr ? describe_runtime_error(code) : nullptr;
  require(*description != nullptr);
}

void peek_at_last_error(ApiCall& call) {
  const Gpu& gpu = call.current_gpu();
  if (std::exchange(call.thread().has_silent_refusal, false))
    call.session().observer.on_program_told();
  call.result = gpu.has_returned_fault ? gpu.fault : call.thread().last_error;
}

void get_last_error(ApiCall& call) {
  peek_at_last_error(call);
  call.thread().last_error = cudaSuccess;
}

void initialize_driver(ApiCall& call, unsigned flags) {
  require(flags == 0);
  std::optional<unsigned>& generation = call.session().initialized_in_generation;
  if (!generation) generation = platform::fork_generation();
  require(generation == platform::fork_generation(), cudaErrorInitializationError);
}

void get_driver_version(ApiCall& /*call*/, int* version) { given(version) = newest_cuda; }

void get_runtime_version(ApiCall& call, int* version) {
  given(version) = call.function().runtime_version;
}

/// The symbol that a driver function has from one version of CUDA on.
struct DriverEdition {
  std::string_view name;
  int version;
  std::string_view symbol;
};

constexpr DriverEdition driver_editions[] = {
#define KERNDOCK_DRIVER_FUNCTION(name, version, symbol) {#name, version, #symbol},
#include "driver_functions.inc"
#undef KERNDOCK_DRIVER_FUNCTION
};

/// A function that emu lacks has an entry point too, which fails by name only if it is called.
void* entry_point_of(const std::string& symbol) {
  static auto* const mutex = new std::mutex;
  static auto* const made = new std::map<std::string, std::pair<platform::Diversion*, void*>>;
  const std::scoped_lock lock(*mutex);
  auto& [diversion, entry] = (*made)[symbol];
  if (diversion == nullptr) diversion = platform::make_diversion(select_in_scope, symbol, 0);
  if (entry == nullptr) entry = platform::make_entry_point(diversion);
  if (entry == nullptr) lacks("emu cannot give out the driver's entry points on this system");
  return entry;
}

void find_entry_point(ApiCall& call, const char* name, void** entry, int version, uint64_t flags,
                      CUdriverProcAddressQueryResult* status) {
  require(name != nullptr && version <= newest_cuda);
  given(entry) = nullptr;
  CUdriverProcAddressQueryResult outcome = CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  std::string symbol;
  for (const DriverEdition& edition : driver_editions) {
    if (edition.name != name) continue;
    if (edition.version <= version) symbol = edition.symbol;
    outcome =
        symbol.empty() ? CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT : CU_GET_PROC_ADDRESS_SUCCESS;
  }
  store_if_wanted(status, outcome);
  if (symbol.empty()) return;
  const bool per_thread =
      flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM ||
      (flags == CU_GET_PROC_ADDRESS_DEFAULT && call.function().has_per_thread_stream);
  *entry = entry_point_of(per_thread ? symbol + "_ptsz" : symbol);
}

void find_entry_point_or_fail(ApiCall& call, const char* name, void** entry, int version,
                              uint64_t flags) {
  find_entry_point(call, name, entry, version, flags, nullptr);
  require(*entry != nullptr, cudaErrorSymbolNotFound);
}

void find_entry_point_for_runtime(ApiCall& call, const char* name, void** entry, uint64_t flags,
                                  CUdriverProcAddressQueryResult* status) {
  find_entry_point(call, name, entry, call.function().runtime_version, flags, status);
}

/// Only NVIDIA's own code asks for the driver's private tables. It is a copy of the runtime that
/// could not be diverted, in one of NVIDIA's libraries or in a stripped file. NVIDIA's compilers
/// ask too, and do without.
void refuse_export_table(ApiCall& call) {
  const std::string file = call.calling_file();
  require(!file.starts_with("libnvrtc") && !file.starts_with("libnvJitLink"),
          cudaErrorNotSupported);
  if (is_vendor_library(file)) {
    lacks(
        fmt::format("{} is one of NVIDIA's own libraries, which run only on a real GPU; skip the "
                    "code that calls "
                    "it, or run that on a GPU",
                    file));
  }
  lacks(fmt::format(
      "{} has a static CUDA runtime but no symbol table, so emu cannot take over its calls; do not "
      "strip it, or link it with -cudart shared. If it holds one of NVIDIA's libraries, such as "
      "cuBLAS, it needs a real GPU",
      file));
}

/// emu has no profiler to start or to stop.
void ignore_profiler(ApiCall& /*call*/) {}

}  // namespace

Rows library_info_rows() {
  return {
      plain_row("cudaGetErrorName", name_runtime_error),
      plain_row("cudaGetErrorString", describe_runtime_error),
      row<name_driver_error>("cuGetErrorName"),
      row<describe_driver_error>("cuGetErrorString"),
      row<peek_at_last_error>("cudaPeekAtLastError"),
      row<get_last_error>("cudaGetLastError"),
      row<initialize_driver>("cuInit"),
      row<get_driver_version>("cudaDriverGetVersion cuDriverGetVersion"),
      row<get_runtime_version>("cudaRuntimeGetVersion"),
      row<find_entry_point>("cudaGetDriverEntryPointByVersion cuGetProcAddress_v2"),
      row<find_entry_point_or_fail>("cuGetProcAddress"),
      row<find_entry_point_for_runtime>("cudaGetDriverEntryPoint"),
      row<refuse_export_table>("cudaGetExportTable cuGetExportTable"),
      row<ignore_profiler>("cudaProfilerStart cudaProfilerStop cuProfilerStart cuProfilerStop"),
  };
}

}  // namespace kerndock::cuda_api
