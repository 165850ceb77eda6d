#include "expr/evaluate.hpp"

#include <algorithm>
#include <array>
#include <mutex>
#include <numeric>

#include "core/error.hpp"
#include "expr/interpreter.hpp"

namespace kerndock::expr {
namespace {

class Table final : public Source {
 public:
  Table(TensorType type, Program program) : Source(std::move(type)), program_(std::move(program)) {}

  void read(size_t first, size_t count, void* to) const override {
    Staging staging = take_staging();
    Interpreter interpreter(program_, first, count, staging);
    std::array<int64_t, Interpreter::batch_size> indices;
    for (size_t done = 0; done < count; done += indices.size()) {
      const auto batch = std::span(indices).first(std::min(indices.size(), count - done));
      std::iota(batch.begin(), batch.end(), static_cast<int64_t>(first + done));
      store_column(run(interpreter, batch), batch.size(), type().dtype,
                   static_cast<std::byte*>(to) + done * size_of(type().dtype), first + done);
    }
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(staging));
  }

 private:
  Staging take_staging() const {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return {};
    Staging staging = std::move(idle_.back());
    idle_.pop_back();
    return staging;
  }

  /// A batch that fails is gone through again, to name the first element at fault.
  static const Column& run(Interpreter& interpreter, Indices batch) {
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

  Program program_;
  mutable std::mutex mutex_;
  mutable std::vector<Staging> idle_;
};

}  // namespace

SourcePtr Scope::initial(std::string_view buffer) const {
  throw input_error("initial({}) is the buffer before the steps, and only a check may use it",
                    buffer);
}

Number evaluate(const Expression& expression, const Scope& scope) {
  const Node& root = expression.syntax().nodes.back();
  if (root.kind == Node::Kind::literal) return number_of(root.value);
  const Program program = resolve(expression, scope, std::nullopt);
  const int64_t unused_index = 0;
  Staging unused_staging;
  return number_of(value_at(Interpreter(program, 0, 1, unused_staging).run({&unused_index, 1}), 0));
}

bool truth(const Number& number) { return to_double(number) != 0; }

SourcePtr tabulate(const Expression& expression, const Scope& scope, TensorType type) {
  Program program = resolve(expression, scope, type.size());
  return std::make_shared<Table>(std::move(type), std::move(program));
}

}  // namespace kerndock::expr
