#include "ptx/memory.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "core/error.hpp"
#include "core/text.hpp"
#include "platform/pages.hpp"

namespace kerndock::ptx {
namespace {

constexpr size_t page_bytes = 4096;
constexpr size_t largest_stray = size_t{1} << 37;  // a wrapped 32-bit index gets no further
constexpr size_t largest_allocation = size_t{1} << 46;

/// Returns the size of the unused gap on each side of an allocation, which keeps an overrun from
/// landing in a neighbour.
size_t gap_around(size_t bytes) {
  return std::clamp(bytes / page_bytes, size_t{16}, size_t{1} << 14) * page_bytes;
}

/// Returns the last record that starts at or before `address`.
template <class Records>
auto preceding(Records& records, uintptr_t address) {
  const auto after = records.upper_bound(address);
  return after == records.begin() ? records.end() : std::prev(after);
}

uintptr_t number(const void* address) { return reinterpret_cast<uintptr_t>(address); }

}  // namespace

struct Memory::Record : Allocation {
  platform::Pages pages;
  std::string label;
  size_t element_size = 1;

  bool holds(uintptr_t address, size_t length) const {
    const size_t offset = address - number(data);
    return offset <= bytes && length <= bytes - offset;
  }

  bool is_near(uintptr_t address) const {
    if (!pages) return address - number(data) < bytes + page_bytes;
    return address - number(pages.get()) < pages.get_deleter().bytes;
  }

  std::string describe(uintptr_t address) const {
    const auto offset = static_cast<int64_t>(address - number(data));
    if (!label.empty()) return describe_place(label, offset, bytes, element_size);
    return describe_place(fmt::format("{:#x}", number(data)), offset, bytes, untyped);
  }
};

Memory::Memory() = default;
Memory::~Memory() = default;

std::byte* Memory::allocate(size_t bytes, std::string label, size_t element_size) {
  return add(bytes, gap_around(bytes), std::move(label), element_size);
}

std::byte* Memory::allocate_packed(size_t bytes, std::string label) {
  return add(bytes, page_bytes, std::move(label), untyped);
}

std::byte* Memory::add(size_t bytes, size_t gap, std::string label, size_t element_size) {
  auto record = std::make_shared<Record>();
  if (bytes <= largest_allocation) record->pages = platform::allocate_pages(bytes + 2 * gap);
  if (!record->pages) {
    throw device_error("emu is out of memory: cannot allocate {}", format_exact_bytes(bytes));
  }
  std::byte* data = record->data = record->pages.get() + gap;
  record->bytes = bytes;
  record->label = std::move(label);
  record->element_size = element_size;
  const std::unique_lock lock(mutex_);
  records_.emplace(number(data), std::move(record));
  return data;
}

bool Memory::adopt(std::byte* address, size_t bytes, std::string label) {
  auto record = std::make_shared<Record>();
  record->data = address;
  record->bytes = bytes;
  record->label = std::move(label);
  record->element_size = untyped;
  const std::unique_lock lock(mutex_);
  return records_.emplace(number(address), std::move(record)).second;
}

void Memory::map_on(const void* address, DeviceSet devices) {
  const std::shared_lock lock(mutex_);
  records_.at(number(address))->devices = devices;
}

void Memory::release(std::byte* address) {
  if (address == nullptr) return;
  const std::unique_lock lock(mutex_);
  if (records_.erase(number(address)) == 0) {
    throw device_error("cannot release {:#x}: no live allocation starts there", number(address));
  }
}

void Memory::relabel(const void* address, std::string label, size_t element_size) {
  const std::unique_lock lock(mutex_);
  const auto found = preceding(records_, number(address));
  if (found == records_.end() || !found->second->holds(number(address), 0)) return;
  found->second->label = std::move(label);
  found->second->element_size = element_size;
}

bool Memory::contains(const void* address, size_t bytes) const {
  return find(address, bytes) != nullptr;
}

std::shared_ptr<const Allocation> Memory::find(const void* address, size_t bytes) const {
  const std::shared_lock lock(mutex_);
  const auto found = preceding(records_, number(address));
  if (found == records_.end() || !found->second->holds(number(address), bytes)) return nullptr;
  return found->second;
}

std::string Memory::describe(const void* address, const void* origin) const {
  const std::shared_lock lock(mutex_);
  const uintptr_t where = number(address);
  for (const auto near : {preceding(records_, where), records_.upper_bound(where)}) {
    if (near != records_.end() && near->second->is_near(where)) {
      return near->second->describe(where);
    }
  }
  const auto meant = records_.find(number(origin));
  if (meant != records_.end() && where - number(origin) + largest_stray < 2 * largest_stray)
    return meant->second->describe(where);
  return fmt::format("address {:#x}, which is in no buffer", where);
}

std::string describe_place(std::string_view name, int64_t offset, size_t bytes,
                           size_t element_size) {
  std::string text = fmt::format("byte {} of \"{}\"", offset, name);
  std::string extent = plural(bytes, "byte");
  if (element_size != 0) {
    const auto size = static_cast<int64_t>(element_size);
    const int64_t index = offset / size - (offset % size < 0 ? 1 : 0);
    text = fmt::format("\"{}\"[{}]", name, index);
    if (offset != index * size) text += " + " + plural(offset - index * size, "byte");
    extent = plural(bytes / element_size, "element");
  }
  if (offset < 0) return text + ", before its start";
  return static_cast<size_t>(offset) < bytes ? text : text + ", past its " + extent;
}

}  // namespace kerndock::ptx
