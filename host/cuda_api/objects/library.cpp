#include "cuda_api/objects/library.hpp"

#include <fatbinary_section.h>

#include <cstring>

#include "core/error.hpp"
#include "core/round_up.hpp"
#include "cuda_api/session.hpp"
#include "ptx/fatbin.hpp"

namespace kerndock::cuda_api {
namespace {

std::string with_origin(const std::string& origin, std::string_view message) {
  return origin.empty() ? std::string(message) : fmt::format("{}: {}", origin, message);
}

}  // namespace

std::string copy_image(const void* start) {
  const auto whole = [](const void* image) {
    return std::string(static_cast<const char*>(image), ptx::fatbin_size(image));
  };
  constexpr uint32_t magic = FATBINC_MAGIC;
  if (std::strncmp(static_cast<const char*>(start), reinterpret_cast<const char*>(&magic), 4) !=
      0) {
    return whole(start);
  }
  const auto& wrapper = *static_cast<const __fatBinC_Wrapper_t*>(start);
  if (wrapper.version != FATBINC_LINK_VERSION) return whole(wrapper.data);
  // With -rdc the linked fatbin holds machine code alone. The PTX is in those that it was made of.
  std::string image;
  for (auto* const* unit = static_cast<const void* const*>(wrapper.filename_or_fatbins);
       *unit != nullptr; ++unit) {
    image += whole(*unit);
    image.resize(round_up(image.size(), 8));
  }
  return image;
}

std::vector<std::string> ptx_of(std::string_view image, int capability, const std::string& origin) {
  const auto bytes = std::as_bytes(std::span(image));
  std::vector<std::string> units;
  try {
    if (ptx::targets_of(bytes).empty() && image.find(".version") == image.npos) {
      fail(cudaErrorInvalidKernelImage, "the image is not PTX, a cubin or a fatbin");
    }
    units = ptx::find_ptx(bytes, capability);
  } catch (const Error& error) {
    lacks(with_origin(origin, error.what()), cudaErrorNoKernelImageForDevice);
  }
  for (const std::string& unit : units) {
    const int target = ptx::target_of(unit);
    if (target <= capability) continue;
    lacks(
        with_origin(origin,
                    fmt::format("its PTX is for compute_{}, and emu presents sm_{}; {}build "
                                "it with -gencode arch=compute_80,code=compute_80 too",
                                target, capability, target <= 90 ? "give --arch sm_90, or " : "")),
        cudaErrorNoKernelImageForDevice);
  }
  return units;
}

ptx::Module& Library::any_instance(Session& session) {
  if (original) return *original;
  if (fatbin_wrapper != nullptr) image = copy_image(fatbin_wrapper);
  const std::vector<std::string> units = ptx_of(image, session.capability(), origin);
  try {
    original = std::make_shared<ptx::Module>(units, session.emu.memory());
  } catch (const Error& error) {
    lacks(with_origin(origin, error.what()), cudaErrorInvalidPtx);
  }
  image = {};
  return *original;
}

const std::shared_ptr<ptx::Module>& Library::instance(Session& session, const Context& context) {
  if (const auto found = instances.find(&context); found != instances.end()) return found->second;
  const ptx::Module& first = any_instance(session);
  const bool needs_another = std::exchange(is_original_taken, true);
  return instances[&context] =
             needs_another ? std::make_shared<ptx::Module>(first.another_instance()) : original;
}

const std::shared_ptr<Kernel>& Library::kernel(const std::string& name) {
  std::shared_ptr<Kernel>& found = kernels[name];
  if (!found) {
    found = std::make_shared<Kernel>();
    found->library = weak_from_this();
    found->name = name;
    found->owner = owner;
  }
  return found;
}

std::span<std::byte> variable_of(Session& session, Library& library, const Context& context,
                                 const std::string& name, cudaError_t missing) {
  ptx::Module& module = *library.instance(session, context);
  require(module.has_symbol(name), missing);
  const std::span<std::byte> variable = module.symbol(name);
  if (module.is_managed(name) && !session.allocations.starting_at(variable.data())) {
    library.managed_blocks.push_back(session.allocations.add(MemoryKind::managed, variable.data(),
                                                             variable.size(), library.owner));
    session.shares_memory_with_host = true;
  }
  return variable;
}

void unload(Session& session, Library& library) {
  for (const auto& [name, kernel] : library.kernels) session.handles.remove(*kernel);
  for (const BlockPtr& block : library.managed_blocks) session.allocations.remove(*block);
  const auto is_its = [&](const auto& entry) { return entry.second.library.get() == &library; };
  std::erase_if(session.host_symbols, is_its);
  std::erase_if(session.libraries, [&](const auto& held) { return held.lock().get() == &library; });
  session.registered_wrappers.erase(library.fatbin_wrapper);
  session.handles.remove(library);
}

}  // namespace kerndock::cuda_api
