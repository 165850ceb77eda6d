#include "registry.hpp"

#include <fatbinary_section.h>

namespace kerndock::bridge {
namespace {

struct FatbinHeader {
  uint32_t magic;
  uint16_t version;
  uint16_t header_size;
  uint64_t content_size;
};

kerndock_image whole_fatbin(const void* start) {
  const auto* header = static_cast<const FatbinHeader*>(start);
  return {start, header->header_size + header->content_size};
}

}  // namespace

kerndock_image Registry::Binary::image() {
  const auto* fatbin = static_cast<const __fatBinC_Wrapper_t*>(wrapper);
  if (fatbin->version != FATBINC_LINK_VERSION) return whole_fatbin(fatbin->data);
  // The linked fatbin holds machine code alone; the PTX is in those that it was linked from.
  std::call_once(joined, [&] {
    for (auto* const* unit = static_cast<const char* const*>(fatbin->filename_or_fatbins);
         *unit != nullptr; ++unit) {
      units.insert(units.end(), *unit, *unit + whole_fatbin(*unit).size);
      units.resize((units.size() + 7) / 8 * 8);
    }
  });
  return {units.data(), units.size()};
}

void Registry::add_binary(void** handle, const void* wrapper) {
  binaries_[handle].wrapper = wrapper;
}

void Registry::add_kernel(void** handle, const void* host_function, const char* name) {
  add_variable(handle, host_function, name);
  functions_.try_emplace(host_function);
  if (first_kernel_ == nullptr) first_kernel_ = host_function;
}

void Registry::add_variable(void** handle, const void* host_variable, const char* name) {
  entries_.try_emplace(host_variable, &binaries_[handle], name);
}

void Registry::add_managed(void** handle, void** pointer, const char* name) {
  binaries_[handle].managed.emplace_back(pointer, name);
}

std::optional<Registry::Entry> Registry::find(const void* host_address) {
  const auto found = entries_.find(host_address);
  if (found == entries_.end()) return std::nullopt;
  return Entry{found->second.first->image(), found->second.second};
}

Registry::KernelOnGpu* Registry::kernel_on(int32_t gpu, const void* host_function) {
  const auto found = functions_.find(host_function);
  if (found == functions_.end() || gpu >= std::ssize(found->second)) return nullptr;
  return &found->second[gpu];
}

std::vector<Registry::Managed> Registry::managed(void** handle) {
  Binary& binary = binaries_.at(handle);
  std::vector<Managed> variables;
  variables.reserve(binary.managed.size());
  for (const auto& [pointer, name] : binary.managed) {
    variables.push_back({pointer, {binary.image(), name}});
  }
  return variables;
}

Registry& registry() {
  static Registry instance;
  return instance;
}

}  // namespace kerndock::bridge
