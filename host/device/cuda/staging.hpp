#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "device/cuda/driver.hpp"

namespace kerndock::device {

/// Moves data between pageable memory and a GPU through a few pinned buffers, each with a stream.
/// While one thread fills its buffer, the others' are on the bus. Pinning costs about as much as
/// twenty transfers of the same bytes, so buffers are small, and made only when all are busy.
class Staging {
 public:
  void upload(void* to, size_t bytes, const std::function<void(void*)>& produce);
  void download(const void* from, size_t bytes, void* to);

 private:
  struct Slot {
    Stream stream;
    Owned<void*, &Driver::cuMemFreeHost> pinned;

    void* pin();
    void copy(void* to, const void* from, size_t bytes) const;
  };

  void with_slot(const std::function<void(Slot&)>& body);

  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<Slot> idle_;
  size_t busy_ = 0;
};

}  // namespace kerndock::device
