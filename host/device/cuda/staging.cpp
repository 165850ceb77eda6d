#include "device/cuda/staging.hpp"

#include <algorithm>
#include <cstring>

#include "core/source.hpp"

namespace kerndock::device {
namespace {

constexpr size_t most_slots = 32;
/// Below this the driver's own staging is as fast.
constexpr size_t least_pinned_bytes = size_t{256} << 10;

}  // namespace

void* Staging::Slot::pin() {
  if (!pinned) {
    void* address = nullptr;
    check(driver().cuMemHostAlloc(&address, piece_bytes, 0), "cannot pin host memory");
    pinned.reset(address);
  }
  return pinned.get();
}

void Staging::Slot::copy(void* to, const void* from, size_t bytes) const {
  check(driver().cuMemcpyAsync(on_device(to), on_device(from), bytes, stream.get()),
        "a transfer failed");
  check(driver().cuStreamSynchronize(stream.get()), "a transfer failed");
}

void Staging::with_slot(const std::function<void(Slot&)>& body) {
  struct Loan {
    Staging& staging;
    Slot slot;

    ~Loan() {
      const std::scoped_lock lock(staging.mutex_);
      staging.idle_.push_back(std::move(slot));
      --staging.busy_;
      staging.returned_.notify_one();
    }
  };

  std::unique_lock lock(mutex_);
  returned_.wait(lock, [&] { return busy_ < most_slots; });
  ++busy_;
  if (idle_.empty()) idle_.emplace_back();
  Loan loan{*this, std::move(idle_.back())};
  idle_.pop_back();
  lock.unlock();

  if (!loan.slot.stream) loan.slot.stream = make_stream();
  body(loan.slot);
}

void Staging::upload(void* to, size_t bytes, const std::function<void(void*)>& produce) {
  with_slot([&](Slot& slot) {
    const bool pins = slot.pinned || bytes >= least_pinned_bytes;
    const auto pageable = std::make_unique_for_overwrite<std::byte[]>(pins ? 0 : bytes);
    void* piece = pins ? slot.pin() : pageable.get();
    produce(piece);
    slot.copy(to, piece, bytes);
  });
}

void Staging::download(const void* from, size_t bytes, void* to) {
  with_slot([&](Slot& slot) {
    if (!slot.pinned && bytes < least_pinned_bytes) return slot.copy(to, from, bytes);
    for (size_t done = 0; done < bytes; done += piece_bytes) {
      const size_t size = std::min(piece_bytes, bytes - done);
      slot.copy(slot.pin(), static_cast<const std::byte*>(from) + done, size);
      std::memcpy(static_cast<std::byte*>(to) + done, slot.pin(), size);
    }
  });
}

}  // namespace kerndock::device
