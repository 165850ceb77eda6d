#include "measure/intercepted_run.hpp"

#include "measure/checkpoint.hpp"

namespace kerndock::measure {
namespace {

/// Wraps the runner for one device, and passes each step to an interceptor.
class InterceptingRunner final : public run::Runner {
 public:
  InterceptingRunner(device::Device& device, const run::RunContext& context,
                     InterceptedRun::Interceptor interceptor)
      : device_(device),
        pool_(context.pool),
        inner_(run::make_whole_runner(device.stream(), context)),
        interceptor_(std::move(interceptor)) {}

  void run(const plan::PlannedStep& step, const std::shared_ptr<launch::BoundStep>& bound,
           const std::vector<steps::Buffer*>& operands, steps::Buffers& buffers) override {
    PendingStep pending(
        step, *bound, operands, device_, pool_,
        [&] { inner_->run(step, bound, operands, buffers); }, *inner_);
    interceptor_(pending);
  }

  void settle() override { inner_->settle(); }
  void finish(steps::Buffers& buffers, const run::Sinks& sinks) override {
    inner_->finish(buffers, sinks);
  }

 private:
  device::Device& device_;
  platform::ThreadPool& pool_;
  std::unique_ptr<run::Runner> inner_;
  InterceptedRun::Interceptor interceptor_;
};

/// What a step needs in order to run again: its addresses, and copies of the buffers that it
/// changes in place.
struct Rerun {
  struct Saved {
    std::byte* address;
    device::Memory contents;
  };
  std::vector<Saved> saved;
  std::vector<std::byte*> addresses;
};

}  // namespace

device::Device& device_to_measure(engine::Host& host, const engine::RunRequest& request) {
  if (host.chosen_devices().size() != 1) {
    throw input_error("--device {}: steps are measured on one device; name only one",
                      host.options().device);
  }
  device::Device& device = host.device();
  device.set_memory_limit(request.memory_limit);
  device.sanitizer().set_enabled(false);
  return device;
}

PendingStep::PendingStep(const plan::PlannedStep& planned, launch::BoundStep& bound_step,
                         const std::vector<steps::Buffer*>& operands, device::Device& device,
                         platform::ThreadPool& pool, std::function<void()> run, run::Runner& runner)
    : step(planned),
      bound(bound_step),
      operands_(operands),
      device_(device),
      pool_(pool),
      run_(std::move(run)),
      runner_(runner) {}

void PendingStep::run_on_spoiled_outputs() {
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (bound.reads_buffer_of(index) || !bound.operands[index].written) continue;
    steps::Buffer& buffer = *operands_[index];
    if (!buffer.is_placed())
      buffer.memory = buffer.room_on(device_.stream(), bound.operands[index].buffer);
    spoil(buffer, device_);
  }
  run();
}

Repeatable PendingStep::run_repeatably() {
  const auto rerun = std::make_shared<Rerun>();
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (!bound.reads_buffer_of(index) || !bound.operands[index].written) continue;
    steps::Buffer& buffer = *operands_[index];
    place_for_reruns(buffer, bound.operands[index].buffer, device_, pool_);
    rerun->saved.push_back(
        {buffer.memory.get(), copy_of(buffer, bound.operands[index].buffer, device_)});
  }
  run();
  // The clock reads its marks now, before a Stopwatch clears them.
  run::StepStream& step_stream = *runner_.only_step_stream();
  step_stream.clock().total();
  for (const steps::Buffer* buffer : operands_) rerun->addresses.push_back(buffer->memory.get());
  const auto restore = [rerun, &device = device_] {
    for (const auto& [address, contents] : rerun->saved)
      device.stream().copy(address, contents.get(), device::size_of(contents));
  };
  const auto run_again = [rerun, &step = bound, &step_stream] {
    step_stream.launcher().enqueue(step_stream.stream(), step, rerun->addresses);
  };
  return {restore, run_again};
}

InterceptedRun::InterceptedRun(const plan::Plan& plan, device::Device& device,
                               platform::ThreadPool& pool, const Observer& observer,
                               Interceptor interceptor)
    : outcome_(plan),
      context_{plan, pool, observer, run::Mode::kernels, outcome_, alone_},
      executor_(context_,
                std::make_unique<InterceptingRunner>(device, context_, std::move(interceptor))) {}

}  // namespace kerndock::measure
