#include "expr/computed_array.hpp"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/error.hpp"

namespace kerndock::expr {
namespace {

/// How much of the stack the fills that wait for other fills may take.
constexpr uintptr_t most_stack_bytes = uintptr_t{1} << 20;

/// Unwinds a long chain of fills. The pending pages are then computed from the far end.
struct StackIsFull : std::exception {};

/// Carries the error in one fill past those that use it. Each of them would otherwise go through
/// its own batch again, and so double the time.
struct FaultInFill : std::runtime_error {
  FaultInFill(ErrorKind error_kind, const std::string& message)
      : std::runtime_error(message), kind(error_kind) {}
  ErrorKind kind;
};

/// A batch that fails is gone through again, to name the first element at fault.
const Column& run_batch(Interpreter& interpreter, Indices batch) {
  try {
    return interpreter.run(batch);
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::input) throw;
    for (const int64_t& index : batch) {
      at(fmt::format("at i = {}", index), [&] { interpreter.run({&index, 1}); });
    }
    throw;
  }
}

/// Stores `count` elements from `first` on, and calls `after_batch` with the size of each batch.
void compute_range(Interpreter& interpreter, DType dtype, size_t first, size_t count, void* to,
                   const auto& after_batch) {
  interpreter.set_range(first, count);
  std::vector<int64_t> indices;
  for (size_t done = 0; done < count; done += indices.size()) {
    indices.resize(std::min(Interpreter::batch_size, count - done));
    std::iota(indices.begin(), indices.end(), static_cast<int64_t>(first + done));
    store_column(run_batch(interpreter, indices), indices.size(), dtype,
                 static_cast<std::byte*>(to) + done * size_of(dtype), first + done);
    after_batch(indices.size());
  }
}

}  // namespace

ComputedArray::ComputedArray(TensorType type, Program program)
    : Source(std::move(type)), program_(std::move(program)) {
  static std::atomic<uint64_t> count = 0;
  id_ = count++;
  for (Program::Buffer& buffer : program_.buffers) {
    const auto* used = dynamic_cast<const ComputedArray*>(buffer.source.get());
    if (used == nullptr) continue;
    if (!used->program_.buffers.empty()) buffer.fill = used;
    if (used->depth_ >= depth_) {
      depth_ = used->depth_ + 1;
      cache_ = used->cache_;
    }
  }
  if (!cache_) cache_ = std::make_shared<FillCache>();
}

void ComputedArray::read(size_t first, size_t count, void* to) const try {
  std::unique_ptr<FillCache::Workspace> workspace = cache_->borrow();
  ArrayRead(*workspace).run(*this, first, count, to);
  cache_->give_back(std::move(workspace));
} catch (const FaultInFill& fault) {
  throw Error(fault.kind, fault.what());
}

void ArrayRead::run(const ComputedArray& array, size_t first, size_t count, void* to) {
  workspace_.reserve_for(array.depth_);
  Interpreter interpreter(array.program_, count, workspace_.staging, this);
  compute_range(interpreter, array.type().dtype, first, count, to,
                [&](size_t elements) { workspace_.count_delivered(elements); });
}

const std::byte* ArrayRead::fill_page(const Program::Buffer& buffer, size_t number) {
  if (const std::byte* page = workspace_.find({buffer.fill->id_, number})) return page;
  const auto stack_now = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  pending_.push_back({&buffer, number});
  if (pending_.size() > 1) {
    if (stack_start_ - stack_now > most_stack_bytes) throw StackIsFull();
    return compute_pending();
  }
  stack_start_ = stack_now;
  const std::byte* page = nullptr;
  while (!pending_.empty()) {
    try {
      page = compute_pending();
    } catch (const StackIsFull&) {
      continue;
    }
  }
  return page;
}

const std::byte* ArrayRead::compute_pending() {
  const PendingPage wanted = pending_.back();
  const ComputedArray& fill = *wanted.buffer->fill;
  const size_t first = wanted.number * FillCache::page_size;
  const size_t count = std::min(FillCache::page_size, fill.type().size() - first);
  FillCache::Page page(count * size_of(fill.type().dtype));
  Interpreter& interpreter = fills_.try_emplace(&fill, fill, *this).first->second.interpreter;
  try {
    compute_range(interpreter, fill.type().dtype, first, count, page.data(), [](size_t) {});
  } catch (const Error& error) {
    throw FaultInFill(error.kind(),
                      fmt::format("in the fill of \"{}\": {}", wanted.buffer->name, error.what()));
  }
  pending_.pop_back();
  return workspace_.add({fill.id_, wanted.number}, std::move(page));
}

PageCache::Reader& ArrayRead::reader_of(const Program::Buffer& buffer) {
  return readers_.try_emplace(buffer.source.get(), *buffer.pages).first->second;
}

}  // namespace kerndock::expr
