#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <unordered_map>

namespace kerndock::cuda_api {

struct Context;

/// Returns a number that it never returns again.
inline uint64_t unique_id() {
  static std::atomic<uint64_t> last;
  return ++last;
}

/// Something that a program holds a handle to, such as a stream or a graph.
struct Object {
  virtual ~Object() = default;

  /// Null until the object has been given to the program.
  void* handle = nullptr;
  /// The context with which the object is destroyed, if any.
  const Context* owner = nullptr;
};

/// The objects that a program can name. A handle is a number that is never used again and points to
/// nothing, so a stale or wild handle is an error and not a crash.
class Handles {
 public:
  /// Returns the object's handle, which it gets now if it has none.
  void* add(std::shared_ptr<Object> object) {
    if (object->handle == nullptr)
      object->handle = reinterpret_cast<void*>(first_handle + 16 * unique_id());
    void* handle = object->handle;
    objects_[handle] = std::move(object);
    return handle;
  }

  /// Returns null unless the handle stands for a live T.
  template <class T>
  std::shared_ptr<T> find(const void* handle) const {
    const auto found = objects_.find(handle);
    return found != objects_.end() ? std::dynamic_pointer_cast<T>(found->second) : nullptr;
  }

  /// This may destroy the object.
  void remove(const Object& object) { objects_.erase(static_cast<const void*>(object.handle)); }

  void remove_owned_by(const Context& context) {
    std::erase_if(objects_, [&](const auto& entry) { return entry.second->owner == &context; });
  }

 private:
  /// This is no address on any supported processor.
  static constexpr uintptr_t first_handle = uintptr_t{0x4b44} << 48;

  std::unordered_map<const void*, std::shared_ptr<Object>> objects_;
};

}  // namespace kerndock::cuda_api
