#include "loader/libraries/library.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "cuda_api/divert.hpp"
#include "loader/emu_session.hpp"
#include "loader/ffi_types.hpp"
#include "loader/private_copy.hpp"
#include "platform/input_file.hpp"
#include "store/cache.hpp"

namespace kerndock::loader {
namespace {

std::array<std::byte, 8> call_by_declaration(void* address, const CFunction& function,
                                             void* const* arguments) {
  std::vector<ffi_type*> types;
  types.reserve(function.signature.types.size());
  for (const CppType& type : function.signature.types) {
    types.push_back(type.is_pointer ? &ffi_type_pointer : ffi_type_of(*type.scalar));
  }
  ffi_cif description;
  ffi_prep_cif(&description, FFI_DEFAULT_ABI, types.size(),
               function.result ? ffi_type_of(*function.result) : &ffi_type_void, types.data());
  alignas(ffi_arg) std::array<std::byte, 8> result{};
  try {
    ffi_call(&description, reinterpret_cast<void (*)()>(address), result.data(),
             const_cast<void**>(arguments));
  } catch (const std::exception& thrown) {
    throw device_error("it threw an exception: {}", thrown.what());
  } catch (...) {
    throw device_error("it threw an exception that is no std::exception");
  }
  return result;
}

/// Refuses a library that would pass emu by, and so would fail or reach a real GPU.
void require_fit_for_emu(const platform::LibraryFile& contents, std::string_view bytes) {
  for (const std::string& name : contents.needed) {
    if (cuda_api::is_vendor_library(name)) {
      throw plugin_error("it needs {}, one of NVIDIA's own libraries, which run only on a real GPU",
                         name);
    }
    if (name.starts_with("libcuda.so")) {
      throw plugin_error(
          "it calls CUDA's driver, which a job cannot send to emu; put `kerndock exec --` before "
          "the command, and leave out --device");
    }
  }
  if (!platform::can_divert && bytes.find(".nv_fatb") != bytes.npos) {
    throw plugin_error(
        "on this system a library's kernels need a GPU; emu runs them only on Linux");
  }
}

}  // namespace

/// One loaded copy of the library, whose CUDA calls go to one device.
class Library::Instance {
 public:
  Instance(const Library& library, device::Stream& home) : home_(home) {
    if (home.device().info().kind == device::Kind::emu) {
      load_for_emu(library);
    } else {
      copy_.emplace(library.file_, library.bytes_, library.scratch_);
      const std::vector<platform::LoadedFile> files = copy_->with_dependencies();
      if (files.empty()) return;
      const platform::FunctionTable functions(files[0]);
      disarm_reset(functions);
      take_last_error_ = reinterpret_cast<int (*)()>(functions.find("cudaGetLastError"));
    }
  }

  /// The library's static destructors may call CUDA.
  ~Instance() {
    if (!emu_) return;
    EmuSession::Call call(*emu_, home_);
    copy_.reset();
    call.finish();
  }
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  Outcome call(const CFunction& function, void* const* arguments) {
    void* address = copy_->find(function.name().c_str());
    return emu_ ? call_on_emu(address, function, arguments)
                : call_on_gpu(address, function, arguments);
  }

 private:
  /// Many libraries end with cudaDeviceReset, which would destroy the job's buffers. In a runtime
  /// that is the library's own, it is made to only wait.
  static void disarm_reset(const platform::FunctionTable& functions) {
    std::byte* reset = functions.find("cudaDeviceReset");
    const std::byte* wait = functions.find("cudaDeviceSynchronize");
    if (reset != nullptr && wait != nullptr)
      platform::WritableCode(reset, reset).redirect(reset, wait);
  }

  /// The constructors register the kernels, so they wait until the runtime has been diverted.
  void load_for_emu(const Library& library) {
    require_fit_for_emu(library.contents_, library.bytes_);
    std::string bytes = library.bytes_;
    const platform::PostponedConstructors constructors(bytes);
    copy_.emplace(library.file_, bytes, library.scratch_);
    emu_.emplace(home_);
    const std::vector<platform::LoadedFile> files = copy_->with_dependencies();
    if (files.empty()) return;
    const platform::FunctionTable functions(files[0]);
    const bool has_own_runtime = cuda_api::divert_runtime(functions, cuda_api::select_in_scope);
    const bool uses_shared_runtime =
        std::ranges::any_of(library.contents_.needed,
                            [](const std::string& name) { return name.starts_with("libcudart"); });
    if (!has_own_runtime && !uses_shared_runtime && functions.has_section(".nv_fatbin")) {
      throw plugin_error(
          "it has a static CUDA runtime but no symbol table, so emu cannot take over its calls; do "
          "not strip it, or link it with -cudart shared");
    }
    disarm_reset(functions);
    emu_->take_over(std::span(files).subspan(1), uses_shared_runtime);
    EmuSession::Call call(*emu_, home_);
    constructors.run(files[0]);
    const EmuSession::Trouble trouble = call.finish();
    if (trouble.failure) throw Error(*trouble.failure);
    if (trouble.refused_launch) throw Error(*trouble.refused_launch);
  }

  Outcome call_on_emu(void* address, const CFunction& function, void* const* arguments) {
    EmuSession::Call call(*emu_, home_);
    Outcome outcome;
    try {
      outcome.result = call_by_declaration(address, function, arguments);
    } catch (const Error&) {
      call.finish();
      throw;
    }
    const EmuSession::Trouble trouble = call.finish();
    if (trouble.failure) throw Error(*trouble.failure);
    if (trouble.last_error) outcome.cuda_error = trouble.last_error->what();
    if (trouble.refused_launch) outcome.cuda_error = trouble.refused_launch->what();
    outcome.has_unnoticed_launch = trouble.refused_launch && trouble.last_error;
    return outcome;
  }

  Outcome call_on_gpu(void* address, const CFunction& function, void* const* arguments) {
    Outcome outcome{call_by_declaration(address, function, arguments)};
    const int code = take_last_error_ != nullptr ? take_last_error_() : 0;
    device::Device& device = home_.device();
    if (device.was_reset()) {
      throw device_error(
          "it has reset the GPU, and the job's buffers with it; remove its cudaDeviceReset");
    }
    device.activate();  // It may have chosen another GPU.
    device.synchronize();
    if (const char* name = code != 0 ? cuda_api::runtime_error_name(code) : nullptr) {
      outcome.cuda_error = fmt::format("a call of CUDA failed with {}", name);
    }
    return outcome;
  }

  device::Stream& home_;
  std::optional<EmuSession> emu_;
  std::optional<PrivateCopy> copy_;
  /// The cudaGetLastError of the library's own runtime on a GPU, if it can be found.
  int (*take_last_error_)() = nullptr;
};

Library::Library(std::filesystem::path file, std::filesystem::path scratch)
    : file_(std::move(file)), scratch_(std::move(scratch)) {
  try {
    bytes_ = platform::read_file(file_);
    contents_ = platform::inspect_library(bytes_);
  } catch (const Error& error) {
    throw plugin_error("cannot load {}: {}", file_.string(), error.what());
  }
}

Library::~Library() = default;

const std::string& Library::digest() const {
  std::call_once(digested_, [this] { digest_ = store::digest(bytes_); });
  return digest_;
}

void Library::require_function(const std::string& name) const {
  const std::vector<std::string>& exported = contents_.exported;
  if (std::ranges::count(exported, name) > 0) return;
  std::vector<std::string> plain_names;
  for (const std::string& symbol : exported) {
    const bool is_mangled_name = symbol.starts_with(fmt::format("_Z{}{}", name.size(), name)) ||
                                 symbol.starts_with(fmt::format("?{}@", name));
    if (is_mangled_name) {
      throw plugin_error(
          "{} exports {} only under a C++ name; declare it extern \"C\" in its source",
          file_.string(), name);
    }
    if (!symbol.starts_with('_') && !symbol.starts_with('?')) plain_names.push_back(symbol);
  }
  throw plugin_error("{}: {}", file_.string(), unknown_name("function", name, plain_names));
}

Library::Instance& Library::on(device::Stream& stream) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Instance>& instance = instances_[&stream.home()];
  if (!instance) {
    instance = at("cannot load " + file_.string(),
                  [&] { return std::make_unique<Instance>(*this, stream.home()); });
  }
  return *instance;
}

Library::Outcome Library::call(device::Stream& stream, const CFunction& function,
                               void* const* arguments) {
  return on(stream).call(function, arguments);
}

}  // namespace kerndock::loader
