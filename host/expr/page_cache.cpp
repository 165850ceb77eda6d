#include "expr/page_cache.hpp"

#include <algorithm>

namespace kerndock::expr {

struct PageCache::Page {
  std::mutex loading;
  std::unique_ptr<std::byte[]> bytes;  // null until a read has succeeded
};

std::shared_ptr<PageCache::Page> PageCache::fetch(size_t number) {
  std::shared_ptr<Page> page;
  {
    const std::scoped_lock lock(mutex_);
    page = known_[number].lock();
    if (!page) {
      page = std::make_shared<Page>();
      known_[number] = page;
    }
  }
  const std::scoped_lock lock(page->loading);
  if (!page->bytes) {
    const size_t element = size_of(source_->type().dtype);
    const size_t length = std::min(page_bytes, source_->type().bytes() - number * page_bytes);
    auto bytes = std::make_unique_for_overwrite<std::byte[]>(length);
    source_->read(number * page_bytes / element, length / element, bytes.get());
    page->bytes = std::move(bytes);
  }
  return page;
}

PageCache::Reader::~Reader() {
  const std::scoped_lock lock(cache_.mutex_);
  cache_.kept_.swap(held_);
}

void PageCache::Reader::turn_to(size_t number) {
  std::shared_ptr<Page>& page = held_[number];
  if (!page) page = cache_.fetch(number);
  number_ = number;
  bytes_ = page->bytes.get();
}

}  // namespace kerndock::expr
