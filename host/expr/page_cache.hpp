#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "core/source.hpp"

namespace kerndock::expr {

/// Gives subscripts the elements of a source in any order, with few calls of its read().
///
/// A page stays in memory while a reader holds it, and so do the pages of the last reader to
/// finish. A walk from one end to the other therefore keeps only a few pages, and a transposition,
/// whose every piece touches the whole source, reads it once.
class PageCache {
  struct Page;
  using Pages = std::unordered_map<size_t, std::shared_ptr<Page>>;

 public:
  explicit PageCache(SourcePtr source) : source_(std::move(source)) {}

  /// One thread's access to the cache.
  class Reader {
   public:
    explicit Reader(PageCache& cache) : cache_(cache) {}
    ~Reader();
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;

    /// The byte at an offset into the source. An element never straddles two pages.
    const std::byte* at(size_t offset) {
      if (offset / page_bytes != number_) turn_to(offset / page_bytes);
      return bytes_ + offset % page_bytes;
    }

   private:
    void turn_to(size_t number);

    PageCache& cache_;
    Pages held_;
    size_t number_ = -1;
    const std::byte* bytes_ = nullptr;
  };

 private:
  static constexpr size_t page_bytes = size_t{512} << 10;

  std::shared_ptr<Page> fetch(size_t number);

  SourcePtr source_;
  std::mutex mutex_;
  std::unordered_map<size_t, std::weak_ptr<Page>> known_;
  Pages kept_;
};

}  // namespace kerndock::expr
