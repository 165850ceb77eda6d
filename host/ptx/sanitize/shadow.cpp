#include "ptx/sanitize/shadow.hpp"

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

}  // namespace

Stamp* StampArena::allocate(size_t count) {
  const size_t bytes = count * sizeof(Stamp);
  if (chunks_.empty() || used_ + bytes > chunks_.back().get_deleter().bytes) {
    chunks_.push_back(allocate_or_fail(size_t{1} << std::min<size_t>(18 + 2 * chunks_.size(), 26)));
    used_ = 0;
  }
  used_ += bytes;
  return reinterpret_cast<Stamp*>(chunks_.back().get() + used_ - bytes);
}

void ShadowPage::lock() {
  while (std::atomic_ref(locked).exchange(true, std::memory_order_acquire))
    std::this_thread::yield();
}

void ShadowPage::refine(uint32_t access_bytes, StampArena& arena) {
  const int shift = std::countr_zero(access_bytes);
  if (is_used && shift >= cell_shift) return;
  for (Stamp*& stamps : planes) {
    if (!stamps) continue;
    Stamp* finer = arena.allocate(bytes >> shift);
    for (uint32_t i = 0; i < bytes >> shift; ++i) finer[i] = stamps[i >> (cell_shift - shift)];
    stamps = finer;
  }
  cell_shift = shift;
  is_used = true;
}

Shadow::Shadow(size_t bytes, std::shared_ptr<const Allocation> allocation)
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
