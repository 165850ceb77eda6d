#include "ptx/sanitize/shadow_memory.hpp"

#include <algorithm>
#include <bit>
#include <thread>

#include "core/error.hpp"

namespace kerndock::ptx {
namespace {

platform::Pages allocate_or_fail(size_t bytes) {
  platform::Pages pages = platform::allocate_pages(bytes);
  if (!pages) throw device_error("the sanitizer is out of memory; try a smaller problem");
  return pages;
}

uint64_t bits_for(uint64_t offset, uint32_t size) {
  return size >= 64 ? UINT64_MAX : ((uint64_t{1} << size) - 1) << offset % 64;
}

}  // namespace

AccessRecord* RecordArena::allocate(size_t count) {
  const size_t bytes = count * sizeof(AccessRecord);
  if (chunks_.empty() || used_ + bytes > chunks_.back().get_deleter().bytes) {
    chunks_.push_back(allocate_or_fail(size_t{1} << std::min<size_t>(18 + 2 * chunks_.size(), 26)));
    used_ = 0;
  }
  used_ += bytes;
  return reinterpret_cast<AccessRecord*>(chunks_.back().get() + used_ - bytes);
}

void ShadowPage::lock() {
  while (std::atomic_ref(locked).exchange(true, std::memory_order_acquire))
    std::this_thread::yield();
}

bool ShadowPage::any_bit(uint64_t offset, uint32_t size, uint64_t flip) const {
  const uint64_t* words = undefined + offset % bytes / 64;
  uint64_t found = 0;
  for (uint32_t i = 0; i * 64 < size; ++i) found |= words[i] ^ flip;
  return (found & bits_for(offset, size)) != 0;
}

void ShadowPage::define(uint64_t offset, uint32_t size) const {
  if (!undefined) return;
  uint64_t* words = undefined + offset % bytes / 64;
  for (uint32_t i = 0; i * 64 < size; ++i) words[i] &= ~bits_for(offset, size);
}

void ShadowPage::refine(uint32_t access_bytes, RecordArena& arena) {
  const int element_shift = cell_shift - (is_striped ? std::countr_zero(row_lanes) : 0);
  int shift = std::countr_zero(access_bytes);
  if (is_used) shift = std::min(shift, element_shift);
  if (is_used && shift == cell_shift) return;
  for (AccessRecord*& records : planes) {
    if (!records) continue;
    AccessRecord* finer = arena.allocate(bytes >> shift);
    for (uint32_t i = 0; i < bytes >> shift; ++i) {
      finer[i] = records[i >> (cell_shift - shift)];
      if (is_striped) finer[i].details += (i >> (element_shift - shift)) % row_lanes;
    }
    records = finer;
  }
  cell_shift = shift;
  is_used = true;
  is_striped = false;
}

ShadowMemory::ShadowMemory(size_t bytes, std::shared_ptr<const Allocation> allocation)
    : allocation_(std::move(allocation)) {
  const size_t count = bytes / ShadowPage::bytes + 1;
  if (count <= 1024) {
    few_.resize(count);
    pages_ = few_.data();
  } else {
    many_ = allocate_or_fail(count * sizeof(ShadowPage));
    pages_ = reinterpret_cast<ShadowPage*>(many_.get());
  }
}

}  // namespace kerndock::ptx
