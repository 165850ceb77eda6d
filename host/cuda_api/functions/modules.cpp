// Loading and linking code, and finding its kernels and variables.

#include <cstring>

#include "cuda_api/functions/operations.hpp"
#include "cuda_api/functions/rows.hpp"
#include "platform/input_file.hpp"
#include "ptx/fatbin.hpp"

namespace kerndock::cuda_api {
namespace {

/// The options of a load or a link. They are about machine code, so emu only fills in the logs.
struct JitOptions {
  void write_log(CUjit_option buffer_option, CUjit_option size_option,
                 std::string_view text) const {
    char* buffer = nullptr;
    void** size = nullptr;
    for (unsigned index = 0; index < count; ++index) {
      if (options[index] == buffer_option) buffer = static_cast<char*>(values[index]);
      if (options[index] == size_option) size = &values[index];
    }
    const auto room =
        static_cast<unsigned>(size != nullptr ? reinterpret_cast<uintptr_t>(*size) : 0);
    if (buffer == nullptr || room == 0) return;
    const size_t length = text.copy(buffer, room - 1);
    buffer[length] = '\0';
    *size = reinterpret_cast<void*>(length);
  }

  /// Runs `body`, and puts the cause of its failure, if any, into the error log.
  template <class Body>
  void logging(const Body& body) const {
    try {
      body();
    } catch (const Failure& failure) {
      write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, failure.explanation);
      throw;
    }
  }

  void report_success() const {
    write_log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
    write_log(CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, "");
    for (unsigned index = 0; index < count; ++index) {
      if (options[index] == CU_JIT_WALL_TIME) values[index] = nullptr;  // the float 0
    }
  }

  unsigned count = 0;
  const CUjit_option* options = nullptr;
  void** values = nullptr;
};

std::string read_image_file(const char* path) {
  try {
    return platform::read_file(&given(path));
  } catch (const Error& error) {
    fail(cudaErrorFileNotFound, error.what());
  }
}

/// A module belongs to the context `owner`, and a library to none.
void load_code(ApiCall& call, void** handle, std::string image, const Context* owner,
               const JitOptions& options) {
  require(handle != nullptr);
  auto library = std::make_shared<Library>();
  library->owner = owner;
  library->image = std::move(image);
  options.logging([&] { library->any_instance(call.session()); });
  options.report_success();
  call.session().libraries.push_back(library);
  call.give(handle, std::move(library));
}

void load_module_with_options(ApiCall& call, void** handle, const char* image, unsigned count,
                              const CUjit_option* options, void** values) {
  const Context& context = call.context();
  load_code(call, handle, copy_image(&given(image)), &context, {count, options, values});
}

void load_module(ApiCall& call, void** handle, const char* image) {
  load_module_with_options(call, handle, image, 0, nullptr, nullptr);
}

void load_module_file(ApiCall& call, void** handle, const char* path) {
  const Context& context = call.context();
  load_code(call, handle, read_image_file(path), &context, {});
}

void load_library(ApiCall& call, void** handle, const char* image, const CUjit_option* options,
                  void** values, unsigned count) {
  load_code(call, handle, copy_image(&given(image)), nullptr, {count, options, values});
}

void load_library_file(ApiCall& call, void** handle, const char* path, const CUjit_option* options,
                       void** values, unsigned count) {
  load_code(call, handle, read_image_file(path), nullptr, {count, options, values});
}

void unload_code(ApiCall& call, const void* handle) {
  const auto library = call.share<Library>(handle, cudaErrorInvalidResourceHandle);
  unload(call.session(), *library);
}

void get_loading_mode(ApiCall& /*call*/, CUmoduleLoadingMode* mode) {
  given(mode) = CU_MODULE_LAZY_LOADING;
}

void get_kernel_by_name(ApiCall& call, void** kernel, const void* handle, const char* name) {
  auto& library = call.get<Library>(handle);
  require(library.any_instance(call.session()).has_kernel(&given(name)), cudaErrorSymbolNotFound);
  call.give(kernel, library.kernel(name));
}

void count_kernels(ApiCall& call, unsigned* count, const void* library) {
  given(count) = call.get<Library>(library).any_instance(call.session()).kernel_names().size();
}

void list_kernels(ApiCall& call, void** kernels, unsigned room, const void* handle) {
  auto& library = call.get<Library>(handle);
  const std::vector<std::string> names = library.any_instance(call.session()).kernel_names();
  for (size_t index = 0; index < std::min<size_t>(room, names.size()); ++index) {
    call.give(&given(kernels) + index, library.kernel(names[index]));
  }
}

void get_variable(ApiCall& call, void** address, size_t* bytes, const void* library,
                  const char* name) {
  const std::span<std::byte> variable =
      variable_of(call.session(), call.get<Library>(library), call.context(), &given(name),
                  cudaErrorSymbolNotFound);
  store_if_wanted(address, variable.data());
  store_if_wanted(bytes, variable.size());
}

void get_module_of_library(ApiCall& call, void** module, const void* library) {
  call.context();
  given(module) = call.get<Library>(library).handle;
}

void get_kernel_handle(ApiCall& call, void** handle, const void* function) {
  call.give(handle, kernel_of(call, function));
}

void get_library_of_kernel(ApiCall& call, void** library, const void* kernel) {
  call.give(library, kernel_of(call, kernel)->library.lock());
}

void get_symbol_address(ApiCall& call, void** address, const void* symbol) {
  given(address) = symbol_of(call, symbol).data();
}

void get_symbol_size(ApiCall& call, size_t* bytes, const void* symbol) {
  given(bytes) = symbol_of(call, symbol).size();
}

/// A CUlinkState. Its result is a fatbin of all the PTX, which is linked when it is loaded.
struct LinkState final : Object {
  JitOptions options;
  std::vector<std::string> units;
  std::string result;
};

void create_link(ApiCall& call, unsigned count, const CUjit_option* options, void** values,
                 void** handle) {
  auto link = std::make_shared<LinkState>();
  link->owner = &call.context();
  link->options = {count, options, values};
  call.give(handle, std::move(link));
}

void link_data(ApiCall& call, const void* handle, int type, const char* data, size_t bytes,
               const char* name) {
  auto& link = call.get<LinkState>(handle);
  const std::string origin = name != nullptr ? name : "";
  if (type == CU_JIT_INPUT_LIBRARY && origin.find("cudadevrt") != origin.npos) return;
  link.options.logging([&] {
    if (type > CU_JIT_INPUT_FATBINARY) {
      lacks("emu links only PTX and fatbins, not objects, libraries or NVVM's code");
    }
    for (std::string& unit : ptx_of({&given(data), bytes}, call.session().capability(), origin)) {
      link.units.push_back(std::move(unit));
    }
  });
}

void link_file(ApiCall& call, const void* link, int type, const char* path) {
  const std::string bytes = read_image_file(path);
  link_data(call, link, type, bytes.data(), bytes.size(), path);
}

void complete_link(ApiCall& call, const void* handle, void** image, size_t* bytes) {
  auto& link = call.get<LinkState>(handle);
  link.result = ptx::make_fatbin(link.units);
  link.options.report_success();
  store_if_wanted(image, link.result.data());
  store_if_wanted(bytes, link.result.size());
}

void destroy_link(ApiCall& call, const void* link) {
  call.session().handles.remove(call.get<LinkState>(link));
}

}  // namespace

std::shared_ptr<Kernel> kernel_of(ApiCall& call, const void* function) {
  const Session& session = call.session();
  if (const auto found = session.host_symbols.find(function);
      found != session.host_symbols.end() && found->second.kernel) {
    return found->second.kernel;
  }
  if (std::shared_ptr<Kernel> kernel = session.handles.find<Kernel>(function)) return kernel;
  fail(function == nullptr && !call.function().is_driver ? cudaErrorInvalidDeviceFunction
                                                         : cudaErrorInvalidResourceHandle,
       "no loaded code has registered that function as a kernel");
}

std::span<std::byte> symbol_of(ApiCall& call, const void* symbol) {
  const Context& context = call.context();
  Session& session = call.session();
  const auto found = session.host_symbols.find(symbol);
  if (found != session.host_symbols.end() && !found->second.kernel) {
    return variable_of(session, *found->second.library, context, found->second.name,
                       cudaErrorInvalidSymbol);
  }
  // Host code names a managed variable by its real address.
  const BlockPtr block = session.allocations.starting_at(symbol);
  require(block && block->kind == MemoryKind::managed && !block->storage, cudaErrorInvalidSymbol);
  return {block->data, block->bytes};
}

Rows module_rows() {
  return {
      row<load_module>("cuModuleLoadData cuModuleLoadFatBinary"),
      row<load_module_with_options>("cuModuleLoadDataEx"),
      row<load_module_file>("cuModuleLoad"),
      row<load_library>("cudaLibraryLoadData cuLibraryLoadData"),
      row<load_library_file>("cudaLibraryLoadFromFile cuLibraryLoadFromFile"),
      row<unload_code>("cudaLibraryUnload cuLibraryUnload cuModuleUnload"),
      row<get_loading_mode>("cuModuleGetLoadingMode"),
      row<get_kernel_by_name>("cudaLibraryGetKernel cuLibraryGetKernel cuModuleGetFunction"),
      row<count_kernels>(
          "cudaLibraryGetKernelCount cuLibraryGetKernelCount cuModuleGetFunctionCount"),
      row<list_kernels>(
          "cudaLibraryEnumerateKernels cuLibraryEnumerateKernels cuModuleEnumerateFunctions"),
      row<get_variable>("cudaLibraryGetGlobal cudaLibraryGetManaged cuLibraryGetGlobal "
                        "cuLibraryGetManaged cuModuleGetGlobal_v2"),
      row<get_module_of_library>("cuLibraryGetModule"),
      row<get_kernel_handle>("cudaGetKernel cudaGetFuncBySymbol cuKernelGetFunction"),
      row<get_library_of_kernel>("cuKernelGetLibrary cuFuncGetModule"),
      row<get_symbol_address>("cudaGetSymbolAddress"),
      row<get_symbol_size>("cudaGetSymbolSize"),
      row<create_link>("cuLinkCreate cuLinkCreate_v2"),
      row<link_data>("cuLinkAddData cuLinkAddData_v2"),
      row<link_file>("cuLinkAddFile cuLinkAddFile_v2"),
      row<complete_link>("cuLinkComplete"),
      row<destroy_link>("cuLinkDestroy"),
  };
}

}  // namespace kerndock::cuda_api
