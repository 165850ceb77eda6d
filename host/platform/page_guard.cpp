#include "platform/page_guard.hpp"

#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

namespace kerndock::platform {
namespace {

struct Listeners {
  std::recursive_mutex mutex;  // A listener may itself crash.
  std::vector<const BadAccessListener*> all;
};

/// The list is never destroyed, since a program's static destructors may still make a bad access.
Listeners& listeners() {
  static auto* const instance = new Listeners;
  return *instance;
}

std::atomic<bool> is_catching = false;

}  // namespace

void catch_bad_accesses() {
  if (!is_catching.exchange(true)) install_bad_access_handler();
}

bool catches_bad_accesses() { return is_catching; }

BadAccessListener::BadAccessListener(std::function<bool(std::byte*)> listen)
    : listen_(std::move(listen)) {
  const std::scoped_lock lock(listeners().mutex);
  listeners().all.push_back(this);
}

BadAccessListener::~BadAccessListener() {
  const std::scoped_lock lock(listeners().mutex);
  std::erase(listeners().all, this);
}

bool BadAccessListener::tell_all(std::byte* address) {
  const std::scoped_lock lock(listeners().mutex);
  return std::ranges::any_of(listeners().all,
                             [&](const auto* listener) { return listener->listen_(address); });
}

}  // namespace kerndock::platform
