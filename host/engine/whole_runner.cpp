#include "engine/runner.hpp"

namespace kerndock::engine {
namespace {

class WholeRunner final : public Runner {
 public:
  WholeRunner(device::Device& device, const RunContext& context)
      : device_(device), context_(context), lane_(device, context) {}
  ~WholeRunner() override { lane_.report_findings(); }
  WholeRunner(const WholeRunner&) = delete;
  WholeRunner& operator=(const WholeRunner&) = delete;

  void run(const PlannedStep& step, const std::shared_ptr<Work>& work,
           const std::vector<Buffer*>& buffers_of_operands, Buffers& buffers) override {
    const std::vector<Operand>& operands = work->operands;
    std::vector<std::byte*> addresses(operands.size());
    for (const bool inputs : {true, false}) {  // inputs first: one used in place needs its contents
      for (size_t index = 0; index < operands.size(); ++index) {
        if (operands[index].read != inputs) continue;
        addresses[index] = place(step, operands[index], *buffers_of_operands[index]);
      }
    }
    for (size_t index = 0; index < operands.size(); ++index) {
      if (operands[index].written) buffers_of_operands[index]->initial.reset();
    }
    for (const auto& [index, extent] : lane_.run(step, *work, addresses)) {
      buffers.set_first_extent(operands[index].buffer, extent);
    }
  }

  void settle() override { device_.synchronize(); }

  void finish(Buffers& buffers, const Sinks& /*sinks*/) override {
    settle();
    lane_.report_times();
    lane_.report_findings();
    if (context_.mode != Mode::sanitized) return;
    for (const std::string& name : context_.plan.results) {
      if (const Buffer* buffer = buffers.find(name)) find_unwritten(name, *buffer);
    }
  }

  Lane* only_lane() override { return &lane_; }

 private:
  std::byte* place(const PlannedStep& step, const Operand& operand, Buffer& buffer) {
    if (buffer.is_placed()) return buffer.memory.get();
    const size_t bytes = buffer.type.bytes();
    buffer.memory.reset();
    buffer.memory = at(step.label, [&] {
      return device_.allocate(bytes, {operand.buffer, size_of(buffer.type.dtype)});
    });
    if (!operand.read) {
      device_.mark_undefined(buffer.memory.get(), bytes);
      return buffer.memory.get();
    }
    const std::string activity = fmt::format("loading \"{}\"", operand.buffer);
    context_.observer.activity(activity);
    lane_.clock().trace(activity, [&] {
      at(fmt::format("buffer \"{}\"", operand.buffer), [&] {
        load(device_, *buffer.initial, 0, buffer.type.size(), buffer.memory.get(), context_.pool);
      });
    });
    return buffer.memory.get();
  }

  void find_unwritten(const std::string& name, const Buffer& buffer) {
    const bool untouched = buffer.initial && buffer.initial->kind == InitialBuffer::Kind::undefined;
    std::optional<size_t> offset;
    if (untouched && buffer.type.size() > 0) offset = 0;
    if (buffer.memory) offset = device_.first_undefined(buffer.memory.get(), buffer.type.bytes());
    if (!offset) return;
    context_.report.findings.push_back(
        {device::FindingKind::uninitialized,
         {},
         0,
         fmt::format("a check or an output reads \"{}\"[{}], which no step wrote", name,
                     *offset / size_of(buffer.type.dtype))});
  }

  device::Device& device_;
  const RunContext& context_;
  Lane lane_;
};

}  // namespace

std::unique_ptr<Runner> make_whole_runner(device::Device& device, const RunContext& context) {
  return std::make_unique<WholeRunner>(device, context);
}

}  // namespace kerndock::engine
