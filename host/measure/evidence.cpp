#include "measure/evidence.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

#include "core/widen.hpp"

namespace kerndock::measure {
namespace {

/// After this many bytes, a long repeat is examined only in the passes 1, 2, 4, 8 and so on. The
/// limit is needed because a kernel's input looks like an output if its pointer is not const, and
/// no pass ever changes it.
constexpr size_t bytes_for_every_pass = size_t{256} << 20;
constexpr size_t least_bytes_of_a_look = size_t{64} << 10;

/// Whether `test` holds for every element, which it gets as its own C++ type.
template <class Test>
bool every_element(const Source& source, platform::ThreadPool& pool, const Test& test) {
  const TensorType& type = source.type();
  std::atomic<bool> holds = true;
  pool.for_ranges(type.size(), piece_bytes / size_of(type.dtype), [&](size_t first, size_t count) {
    if (!holds) return;
    with_element(type.dtype, [&]<class T>(T) {
      const auto elements = std::make_unique_for_overwrite<T[]>(count);
      source.read(first, count, elements.get());
      if (!std::all_of(elements.get(), elements.get() + count, test)) holds = false;
    });
  });
  return holds;
}

/// Whether a source holds nothing but the bytes that spoil() writes.
bool is_spoiled(const Source& source, platform::ThreadPool& pool) {
  return source.type().size() > 0 && every_element(source, pool, [](const auto& element) {
           return std::ranges::all_of(std::as_bytes(std::span(&element, 1)),
                                      [](std::byte byte) { return byte == std::byte{0xff}; });
         });
}

}  // namespace

bool is_blank(const Source& source, const results::Tolerance& tolerance,
              platform::ThreadPool& pool) {
  return every_element(source, pool, [&](const auto& element) {
    const auto value = widen(element);
    if constexpr (std::is_integral_v<decltype(value)>) {
      return value == 0;
    } else {
      const double size = std::abs(value);
      return !std::isfinite(size) || size <= tolerance.atol;
    }
  });
}

SourcePtr host_copy(const Source& source, platform::ThreadPool& pool) {
  const TensorType& type = source.type();
  std::vector<std::byte> bytes(type.bytes());
  pool.for_ranges(type.size(), piece_bytes / size_of(type.dtype), [&](size_t first, size_t count) {
    source.read(first, count, &bytes[first * size_of(type.dtype)]);
  });
  return memory_source(type, std::move(bytes));
}

WriteRecord::WriteRecord(std::map<std::string, results::Tolerance> tolerances,
                         platform::ThreadPool& pool)
    : tolerances_(std::move(tolerances)), pool_(pool) {}

void WriteRecord::watch(const PendingStep& pending, const steps::Buffers& buffers,
                        const std::function<void()>& run) {
  ++passes_;
  if (bytes_seen_ > bytes_for_every_pass && !std::has_single_bit(passes_)) return run();
  // The contents before the pass, which are null for a buffer that the step does not read.
  std::map<std::string, SourcePtr> before;
  for (const launch::Operand& operand : pending.bound.operands) {
    if (operand.written && tolerances_.contains(operand.buffer) &&
        effect_on(operand.buffer) != Effect::changed) {
      before[operand.buffer];
    }
  }
  if (before.empty()) return run();
  pending.settle();
  for (const launch::Operand& operand : pending.bound.operands) {
    if (!operand.read || !before.contains(operand.buffer)) continue;
    before[operand.buffer] = host_copy(*buffers.source(operand.buffer), pool_);
  }
  run();
  pending.settle();
  for (const auto& [name, contents] : before) {
    const SourcePtr after = buffers.source(name);
    effects_[name] =
        std::max(effect_on(name), effect(*after, contents.get(), tolerances_.at(name)));
    bytes_seen_ += std::max(after->type().bytes(), least_bytes_of_a_look);
  }
}

WriteRecord::Effect WriteRecord::effect_on(const std::string& buffer) const {
  const auto found = effects_.find(buffer);
  return found != effects_.end() ? found->second : Effect::never_written;
}

WriteRecord::Effect WriteRecord::effect(const Source& after, const Source* before,
                                        const results::Tolerance& tolerance) {
  const bool is_same =
      before == nullptr || (before->type() == after.type() &&
                            results::compare(after, *before, tolerance, pool_).mismatches == 0);
  if (is_same && is_spoiled(after, pool_)) return Effect::never_written;
  if (is_blank(after, tolerance, pool_)) return Effect::blank;
  return is_same && before != nullptr ? Effect::unchanged : Effect::changed;
}

}  // namespace kerndock::measure
