#include "engine/measure/watched_run.hpp"

#include "engine/measure/checkpoint.hpp"

namespace kerndock::engine {
namespace {

class WatchedRunner final : public Runner {
 public:
  WatchedRunner(device::Device& device, const RunContext& context, WatchedRun::Watcher watcher)
      : device_(device),
        pool_(context.pool),
        inner_(make_whole_runner(device.stream(), context)),
        watcher_(std::move(watcher)) {}

  void run(const PlannedStep& step, const std::shared_ptr<Work>& work,
           const std::vector<Buffer*>& operands, Buffers& buffers) override {
    Encounter encounter(
        step, *work, operands, device_, pool_, [&] { inner_->run(step, work, operands, buffers); },
        *inner_);
    watcher_(encounter);
  }

  void settle() override { inner_->settle(); }
  void finish(Buffers& buffers, const Sinks& sinks) override { inner_->finish(buffers, sinks); }

 private:
  device::Device& device_;
  platform::ThreadPool& pool_;
  std::unique_ptr<Runner> inner_;
  WatchedRun::Watcher watcher_;
};

/// What a step's runs need besides its buffers.
struct Rerun {
  struct Saved {
    std::byte* address;
    device::Memory contents;
  };
  std::vector<Saved> saved;
  std::vector<std::byte*> addresses;
};

}  // namespace

device::Device& device_to_measure(Host& host, const RunRequest& request) {
  if (host.chosen_devices().size() != 1) {
    throw input_error("--device {}: steps are measured on one device; name only one",
                      host.options().device);
  }
  device::Device& device = host.device();
  device.set_memory_limit(request.memory_limit);
  device.sanitizer().set_enabled(false);
  return device;
}

Encounter::Encounter(const PlannedStep& planned, Work& bound, const std::vector<Buffer*>& operands,
                     device::Device& device, platform::ThreadPool& pool, std::function<void()> run,
                     Runner& runner)
    : step(planned),
      work(bound),
      operands_(operands),
      device_(device),
      pool_(pool),
      run_(std::move(run)),
      runner_(runner) {}

void Encounter::run_on_spoiled_outputs() {
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (work.reads_buffer_of(index) || !work.operands[index].written) continue;
    Buffer& buffer = *operands_[index];
    if (!buffer.is_placed())
      buffer.memory = buffer.room_on(device_.stream(), work.operands[index].buffer);
    spoil(buffer, device_);
  }
  run();
}

Repeatable Encounter::run_repeatably() {
  const auto rerun = std::make_shared<Rerun>();
  for (size_t index = 0; index < operands_.size(); ++index) {
    if (!work.reads_buffer_of(index) || !work.operands[index].written) continue;
    Buffer& buffer = *operands_[index];
    place_for_reruns(buffer, work.operands[index].buffer, device_, pool_);
    rerun->saved.push_back(
        {buffer.memory.get(), copy_of(buffer, work.operands[index].buffer, device_)});
  }
  run();
  // The clock reads its marks now, before a Stopwatch clears them.
  Lane& lane = *runner_.only_lane();
  lane.clock().total();
  for (const Buffer* buffer : operands_) rerun->addresses.push_back(buffer->memory.get());
  const auto restore = [rerun, &device = device_] {
    for (const auto& [address, contents] : rerun->saved)
      device.stream().copy(address, contents.get(), device::size_of(contents));
  };
  const auto run_again = [rerun, &bound = work, &lane] {
    lane.launcher().enqueue(lane.stream(), bound, rerun->addresses);
  };
  return {restore, run_again};
}

WatchedRun::WatchedRun(const Plan& plan, device::Device& device, platform::ThreadPool& pool,
                       const Observer& observer, Watcher watcher)
    : outcome_(plan),
      context_{plan, pool, observer, Mode::kernels, outcome_, alone_},
      executor_(context_, std::make_unique<WatchedRunner>(device, context_, std::move(watcher))) {}

}  // namespace kerndock::engine
