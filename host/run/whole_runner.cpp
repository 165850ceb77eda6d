#include "run/runner.hpp"

namespace kerndock::run {
namespace {

/// Runs every step whole, in one stream of one device.
class WholeRunner final : public Runner {
 public:
  WholeRunner(device::Stream& stream, const RunContext& context)
      : stream_(stream), context_(context), step_stream_(stream, context) {}
  ~WholeRunner() override { step_stream_.report_findings(); }
  WholeRunner(const WholeRunner&) = delete;
  WholeRunner& operator=(const WholeRunner&) = delete;

  void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
           const std::vector<steps::Buffer*>& buffers_of_operands,
           steps::Buffers& buffers) override {
    const std::vector<launch::Operand>& operands = bound->operands;
    std::vector<std::byte*> addresses(operands.size());
    // Inputs come first, because a buffer that is used in place needs its contents loaded.
    for (const bool inputs : {true, false}) {
      for (size_t index = 0; index < operands.size(); ++index) {
        if (operands[index].read != inputs) continue;
        addresses[index] = address_of(step, operands[index], *buffers_of_operands[index]);
      }
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].written) buffers_of_operands[index]->initial.reset();
    }
    if (backlog_ != nullptr) return backlog_->runs.push_back({&step, bound, std::move(addresses)});
    for (const auto& [index, extent] : step_stream_.run(step, *bound, addresses)) {
      buffers.set_first_extent(operands[index].buffer, extent);
    }
  }

  void settle() override { step_stream_.settle(); }

  void finish(steps::Buffers& /*buffers*/, const Sinks& /*sinks*/) override {
    settle();
    step_stream_.report_steps();
    step_stream_.report_findings();
  }

  StepStream* only_step_stream() override { return &step_stream_; }
  void hold_in(PendingLaunches* backlog) override { backlog_ = backlog; }
  std::vector<StepStream*> step_streams() override { return {&step_stream_}; }

 private:
  /// Returns a buffer's device address, allocating and loading it first if need be.
  std::byte* address_of(const plan::PlannedStep& step, const launch::Operand& operand,
                        steps::Buffer& buffer) {
    if (buffer.is_placed()) return buffer.memory.get();
    if (backlog_ != nullptr) backlog_->outgrown.push_back(std::move(buffer.memory));
    buffer.memory.reset();
    at(step.label, [&] {
      if (!operand.read) {
        buffer.memory = buffer.room_on(stream_, operand.buffer);
        return stream_.device().sanitizer().mark_undefined(buffer.memory.get(), buffer.type.bytes(),
                                                           {});
      }
      const std::string activity = fmt::format("loading \"{}\"", operand.buffer);
      context_.observer.activity(activity);
      step_stream_.clock().trace(activity,
                                 [&] { place(buffer, operand.buffer, stream_, context_.pool); });
    });
    return buffer.memory.get();
  }

  device::Stream& stream_;
  const RunContext& context_;
  StepStream step_stream_;
  PendingLaunches* backlog_ = nullptr;
};

}  // namespace

std::unique_ptr<Runner> make_whole_runner(device::Stream& stream, const RunContext& context) {
  return std::make_unique<WholeRunner>(stream, context);
}

}  // namespace kerndock::run
