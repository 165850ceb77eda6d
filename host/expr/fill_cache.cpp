#include "expr/fill_cache.hpp"

namespace kerndock::expr {

const std::byte* FillCache::Workspace::find(const Key& key) {
  if (const auto place = places_.find(key); place != places_.end()) {
    held_.splice(held_.begin(), held_, place->second);
    return place->second->second->data();
  }
  Shard& shard = cache_.shard_of(key);
  std::unique_lock lock(shard.mutex);
  const auto known = shard.pages.find(key);
  auto page = known != shard.pages.end() ? known->second.lock() : nullptr;
  lock.unlock();
  return page ? hold(key, std::move(page)) : nullptr;
}

const std::byte* FillCache::Workspace::add(const Key& key, Page page) {
  if (!computed_.insert(key).second) ++recomputed_;
  if (recomputed_ > 2 * computed_.size()) {
    capacity_ *= 2;
    restart_counts();
  }
  Shard& shard = cache_.shard_of(key);
  std::unique_lock lock(shard.mutex);
  std::weak_ptr<const Page>& known = shard.pages[key];
  auto shared = known.lock();  // another thread may have computed the page meanwhile
  if (!shared) {
    shared = std::make_shared<const Page>(std::move(page));
    known = shared;
  }
  lock.unlock();
  return hold(key, std::move(shared));
}

void FillCache::Workspace::count_delivered(size_t elements) {
  delivered_ += elements;
  if (delivered_ >= 512 * page_size) restart_counts();
}

const std::byte* FillCache::Workspace::hold(const Key& key, std::shared_ptr<const Page> page) {
  if (held_.size() == capacity_) {
    const Key oldest = held_.back().first;
    places_.erase(oldest);
    held_.pop_back();
    Shard& shard = cache_.shard_of(oldest);
    const std::scoped_lock lock(shard.mutex);
    const auto known = shard.pages.find(oldest);
    if (known != shard.pages.end() && known->second.expired()) shard.pages.erase(known);
  }
  held_.emplace_front(key, std::move(page));
  places_[key] = held_.begin();
  return held_.front().second->data();
}

void FillCache::Workspace::restart_counts() {
  computed_.clear();
  recomputed_ = 0;
  delivered_ = 0;
}

std::unique_ptr<FillCache::Workspace> FillCache::borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return std::make_unique<Workspace>(*this);
  std::unique_ptr<Workspace> workspace = std::move(idle_.back());
  idle_.pop_back();
  return workspace;
}

void FillCache::give_back(std::unique_ptr<Workspace> workspace) {
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(workspace));
}

}  // namespace kerndock::expr
