#include <algorithm>

#include "run/split/runners.hpp"
#include "run/split/spill.hpp"

namespace kerndock::run {
namespace {

/// Switches from a resident runner to a streaming one when the devices run out of memory. See
/// make_overflow_runner().
class OverflowRunner final : public Runner {
 public:
  OverflowRunner(std::unique_ptr<Runner> resident,
                 std::function<std::unique_ptr<Runner>()> make_streaming,
                 std::filesystem::path scratch, const RunContext& context)
      : resident_(std::move(resident)),
        make_streaming_(std::move(make_streaming)),
        scratch_(std::move(scratch)),
        context_(context) {}

  void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
           const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) override {
    // While steps are gathered for a graph, the earlier ones have not run yet, so the buffers
    // cannot be moved to the host.
    if (streaming_ || is_gathering_) return current().run(step, bound, operands, buffers);
    std::vector<Contents> before;
    before.reserve(operands.size());
    for (const steps::Buffer* buffer : operands)
      before.push_back({buffer->initial, sharded_value_of(*buffer)});
    try {
      return resident_->run(step, bound, operands, buffers);
    } catch (const Error& error) {
      if (!ran_out() || !can_run_again(step, *bound, operands, before)) throw;
      context_.observer.log(LogLevel::debug, fmt::format("going on streamed: {}", error.what()));
    }
    resident_->settle();
    for (StepStream* step_stream : resident_->step_streams()) step_stream->report_findings();
    restore(*bound, operands, before);
    before.clear();
    spill_to_host(buffers, scratch_, context_.pool);
    streaming_ = make_streaming_();
    streaming_->run(step, bound, operands, buffers);
  }

  void settle() override { current().settle(); }
  void finish(steps::Buffers& buffers, const Sinks& sinks) override {
    current().finish(buffers, sinks);
  }
  StepStream* only_step_stream() override { return resident_->only_step_stream(); }
  std::vector<StepStream*> step_streams() override { return current().step_streams(); }

  void hold_in(PendingLaunches* backlog) override {
    is_gathering_ = backlog != nullptr;
    current().hold_in(backlog);
  }

 private:
  /// Where an operand's elements were before the step, other than in a whole buffer's memory.
  struct Contents {
    std::optional<steps::InitialBuffer> initial;
    ShardedValuePtr sharded;
  };

  Runner& current() { return streaming_ ? *streaming_ : *resident_; }

  bool ran_out() {
    return std::ranges::any_of(resident_->step_streams(), [](StepStream* step_stream) {
      return step_stream->device().ran_out();
    });
  }

  /// On one device, a step begins once all its buffers are there.
  static bool has_begun(const std::vector<steps::Buffer*>& operands) {
    return std::ranges::all_of(operands, &steps::Buffer::is_placed);
  }

  /// Whether a step that ran out of memory can start again. An op may have changed a buffer in
  /// place before its allocation failed.
  static bool can_run_again(const plan::PlannedStep& step, const launch::BoundStep& bound,
                            const std::vector<steps::Buffer*>& operands,
                            const std::vector<Contents>& before) {
    // The arguments of this kernel's parts would read elements from device memory that is gone.
    if (bound.module() != nullptr && bound.rows && step.action->mentions.elements) return false;
    const auto was_taken = [](const Piece& piece) { return piece.own.size() > 0 && !piece.memory; };
    for (size_t index = 0; index < operands.size(); ++index) {
      const auto& [initial, sharded] = before[index];
      if (!bound.operands[index].read || initial) continue;
      if (sharded ? !sharded->on_host && std::ranges::any_of(sharded->pieces, was_taken)
                  : has_begun(operands) && bound.writes_buffer_of(index)) {
        return false;
      }
    }
    return true;
  }

  /// Puts back what the operands held, and drops whatever the failed run has written.
  static void restore(const launch::BoundStep& bound, const std::vector<steps::Buffer*>& operands,
                      const std::vector<Contents>& before) {
    const bool begun = has_begun(operands);
    for (size_t index = 0; index < operands.size(); ++index) {
      steps::Buffer& buffer = *operands[index];
      const bool is_read = bound.reads_buffer_of(index);
      if (!is_read || (begun && bound.writes_buffer_of(index))) buffer.memory.reset();
      buffer.initial = is_read ? before[index].initial : std::nullopt;
      buffer.sharded = is_read ? before[index].sharded : nullptr;
    }
  }

  std::unique_ptr<Runner> resident_;
  std::unique_ptr<Runner> streaming_;
  std::function<std::unique_ptr<Runner>()> make_streaming_;
  std::filesystem::path scratch_;
  const RunContext& context_;
  bool is_gathering_ = false;
};

}  // namespace

std::unique_ptr<Runner> make_overflow_runner(
    std::unique_ptr<Runner> resident, std::function<std::unique_ptr<Runner>()> make_streaming,
    std::filesystem::path scratch, const RunContext& context) {
  return std::make_unique<OverflowRunner>(std::move(resident), std::move(make_streaming),
                                          std::move(scratch), context);
}

}  // namespace kerndock::run
