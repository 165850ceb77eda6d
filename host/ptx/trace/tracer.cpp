#include "ptx/tracer.hpp"

#include <cmath>
#include <cstring>

#include "core/number.hpp"
#include "core/text.hpp"
#include "ptx/decode/program_builder.hpp"
#include "ptx/run/async_work.hpp"
#include "ptx/run/memory_request.hpp"
#include "ptx/trace/questions.hpp"

namespace kerndock::ptx {
namespace {

/// Returns the dtype of a float's parts, or nullopt for an integer.
std::optional<DType> real_dtype(DType dtype) {
  if (is_exact(dtype)) return std::nullopt;
  return is_complex(dtype) ? part_dtype(dtype) : dtype;
}

/// Keeps the history of one block at a time, and watches its stores.
class BlockTracer final : public BlockObserver {
 public:
  BlockTracer(Tracer& tracer, const TracedStep& step, uint64_t launch, Block& block)
      : tracer_(tracer),
        launch_(launch),
        block_(block),
        history_(block),
        context_{block, history_, step} {
    block.is_stepped = true;
    for (const TracedBuffer& buffer : step.buffers) {
      const uint64_t bytes = size_of(buffer.dtype);
      if (!tracer.question.buffers.contains(buffer.name) ||
          tracer.question.index >= buffer.bytes / bytes) {
        continue;
      }
      watched_.try_emplace(buffer.address + tracer.question.index * bytes, Element{buffer.dtype});
    }
  }

  void on_start() override {
    history_.clear();
    is_cut_short_ = false;
  }

  void on_exit(const LaneSet& lanes) override {
    if (lanes == block_.alive) report_writes();
  }

  void step(const Instruction& instruction, const LaneSet& lanes) override {
    begin(instruction, lanes);
    instruction.handler(block_, instruction, lanes);
    end();
  }

  /// The result of a barrier's reduction is written later, and not through `step`.
  void on_control_flow(const Instruction& instruction, const LaneSet& lanes) override {
    if (instruction.flow == Flow::barrier && instruction.output_count > 0)
      begin(instruction, lanes);
  }

  void run_collective(const Instruction& instruction, const WarpExchange& exchange) override {
    begin(instruction, LaneSet::of_warp(exchange.warp, exchange.lanes));
    if (is_shuffle(instruction)) {
      history_.keep_keys(exchange.warp, shuffle_sources(block_, instruction, exchange));
    }
    instruction.get<Collective>().run(block_, instruction, exchange);
    end();
  }

  void on_local_copy(uint32_t to, uint32_t from, uint32_t bytes) override {
    history_.add_parameter(to, from, bytes);
  }

  uint32_t take_rows(const Instruction& instruction, uint32_t warps,
                     const Rows* /*rows*/) override {
    return instruction.access.kind == Access::Kind::load ? warps : 0;
  }

  bool on_write(const MemoryRequest& request, const Segment& segment,
                const WarpBytes& /*data*/) override {
    if (segment.region->space != Space::global || !address_operand(request.instruction))
      return false;
    for (const uint32_t lane : Bits(segment.lanes)) note_store(request, *segment.region, lane);
    return false;
  }

  void on_bulk_copy(const BulkCopy& copy) override {
    for (const BulkRun& run : copy.runs) {
      if (run.to.region->space == Space::shared) {
        history_.note_filled(run.to.address(), run.bytes);
      } else {
        pending_.push_back(
            {{history_.size() - 1, copy.thread, run.to.address(), run.bytes, run.from.address()},
             run.to.host()});
      }
    }
  }

  void after_atomic(const MemoryRequest& request, const Segment& segment, uint32_t lane,
                    const AtomicOutcome& /*outcome*/) override {
    if (segment.region->space != Space::global) return;
    note_store(request, *segment.region, lane);
    examine_stores();
  }

 private:
  /// An element that was asked about, and the block's last writes to it.
  struct Element {
    DType dtype;
    std::deque<std::pair<StoredBytes, std::string>> writes;
    uint64_t count = 0;
  };

  /// A store of the running instruction, whose bytes will lie at `host` once it has run.
  struct PendingStore {
    StoredBytes stored;
    const std::byte* host;
  };

  void begin(const Instruction& instruction, const LaneSet& lanes) {
    if (history_.is_full()) {
      report_writes();
      history_.clear();
      is_cut_short_ = true;
    }
    history_.begin(instruction, lanes);
  }

  void end() {
    history_.keep_outputs();
    examine_stores();
  }

  void note_store(const MemoryRequest& request, const Region& region, uint32_t lane) {
    const uint64_t address = request.addresses[lane];
    pending_.push_back({{history_.size() - 1, request.thread(lane), address, request.bytes},
                        region.host + (address - region.start)});
  }

  void examine_stores() {
    for (const auto& [stored, host] : pending_) {
      for (auto& [address, element] : watched_) {
        const uint64_t first = std::max(address, stored.address);
        const uint64_t end =
            std::min(address + size_of(element.dtype), stored.address + stored.bytes);
        if (first >= end) continue;
        element.writes.emplace_back(
            stored.part(first, static_cast<uint32_t>(end - first)),
            format_element(element.dtype, host + static_cast<int64_t>(address - stored.address)));
        if (element.writes.size() > Tracer::most_writes) element.writes.pop_front();
        ++element.count;
      }
      if (tracer_.question.stops_at_nan) stop_unless_finite(stored, host);
    }
    pending_.clear();
  }

  /// A job's buffer has a dtype. For other memory, the store's own type has to do.
  void stop_unless_finite(const StoredBytes& stored, const std::byte* host) {
    const Event& event = history_[stored.event];
    std::optional<DType> dtype;
    if (const TracedBuffer* buffer = context_.step.buffer_at(stored.address)) {
      dtype = real_dtype(buffer->dtype);
    } else if (const auto type = context_.statement_of(event).result_type) {
      dtype = dtype_of(*type);
    }
    if (!dtype) return;
    const auto size = static_cast<uint32_t>(size_of(*dtype));
    for (uint32_t byte = 0; byte + size <= stored.bytes; byte += size) {
      if (std::isfinite(to_double(load_element(*dtype, host + byte)))) continue;
      const StoredBytes element = stored.part(stored.address + byte, size);
      inspection::FirstNan found{describe(element, format_element(*dtype, host + byte)),
                                 find_origins(context_, element, *dtype)};
      for (inspection::NonFiniteOrigin& origin : found.origins) {
        if (origin.value.empty()) origin.value = found.write.value;
      }
      tracer_.add_nan({launch_, block_.number}, std::move(found));
      throw block_.fault(*event.instruction, stored.thread, "a NaN or an infinity is stored");
    }
  }

  inspection::TracedWrite describe(const StoredBytes& stored, std::string value) const {
    const Event& event = history_[stored.event];
    inspection::TracedWrite write{
        .step = context_.step.label,
        .kernel = block_.grid.program.kernel().name,
        .thread = block_.describe_thread(stored.thread),
        .source = context_.source_of(event),
        .place = context_.place_of(stored.address, stored.bytes),
        .value = std::move(value),
        .is_atomic = event.instruction->access.kind == Access::Kind::atomic,
        .is_cut_short = is_cut_short_};
    find_loads(context_, stored, write);
    return write;
  }

  void report_writes() {
    for (auto& [address, element] : watched_) {
      if (element.count == 0) continue;
      std::vector<inspection::TracedWrite> writes;
      writes.reserve(element.writes.size());
      for (const auto& [stored, value] : element.writes) writes.push_back(describe(stored, value));
      tracer_.add_writes(address, {launch_, block_.number}, std::move(writes), element.count);
      element = {element.dtype};
    }
  }

  Tracer& tracer_;
  uint64_t launch_;
  Block& block_;
  History history_;
  TraceContext context_;
  bool is_cut_short_ = false;
  std::map<uint64_t, Element> watched_;  // by address
  std::vector<PendingStore> pending_;
};

class LaunchTracer final : public LaunchObserver {
 public:
  LaunchTracer(Tracer& tracer, TracedStep step, uint64_t number)
      : tracer_(tracer), step_(std::move(step)), number_(number) {}

  std::unique_ptr<BlockObserver> observe(Block& block) override {
    return std::make_unique<BlockTracer>(tracer_, step_, number_, block);
  }

 private:
  Tracer& tracer_;
  TracedStep step_;
  uint64_t number_;
};

}  // namespace

DType dtype_of(Type type) {
  if (is_float8(type)) return type < Type::e5m2 ? DType::float8_e4m3 : DType::float8_e5m2;
  if (is_half(type)) return is_bfloat(type) ? DType::bfloat16 : DType::float16;
  if (!is_integer(type)) return type == Type::f64 ? DType::float64 : DType::float32;
  return find_dtype(is_signed(type) ? DTypeClass::signed_integer : DTypeClass::unsigned_integer,
                    size_of(type))
      .value();
}

inspection::SourceLine TraceContext::source_of(const Event& event) const {
  const SourceLocation& location = block.grid.program.locations[event.location];
  if (location.file == no_source) return {};
  return {location.file, location.line};
}

std::string TraceContext::place_of(uint64_t address, uint32_t element_bytes) const {
  const TracedBuffer* buffer = step.buffer_at(address);
  if (buffer == nullptr)
    return replace_each(block.regions.describe(address, element_bytes), "\"", "");
  return fmt::format("{}[{}]", buffer->name, (address - buffer->address) / size_of(buffer->dtype));
}

const TracedBuffer* TracedStep::buffer_at(uint64_t address) const {
  const auto found = std::ranges::find_if(
      buffers, [&](const TracedBuffer& buffer) { return address - buffer.address < buffer.bytes; });
  return found != buffers.end() ? &*found : nullptr;
}

void Tracer::begin_step(TracedStep step) {
  const std::scoped_lock lock(mutex_);
  step_ = std::move(step);
}

std::unique_ptr<LaunchObserver> Tracer::observe_launch() {
  const std::scoped_lock lock(mutex_);
  return std::make_unique<LaunchTracer>(*this, step_, launches_++);
}

void Tracer::add_writes(uint64_t address, BlockId block,
                        std::vector<inspection::TracedWrite> writes, uint64_t count) {
  const std::scoped_lock lock(mutex_);
  Element& element = elements_[address];
  element.count += count;
  for (inspection::TracedWrite& write : writes) element.writes.emplace(block, std::move(write));
  while (element.writes.size() > most_writes) element.writes.erase(element.writes.begin());
}

void Tracer::list_writes(uint64_t address, inspection::Explanation& explanation) const {
  const std::scoped_lock lock(mutex_);
  const auto element = elements_.find(address);
  if (element == elements_.end()) return;
  explanation.write_count = element->second.count;
  for (const auto& [block, write] : element->second.writes) explanation.writes.push_back(write);
}

void Tracer::add_nan(BlockId block, inspection::FirstNan found) {
  const std::scoped_lock lock(mutex_);
  if (!nan_ || block < nan_->first) nan_.emplace(block, std::move(found));
}

std::optional<inspection::FirstNan> Tracer::first_nan() const {
  const std::scoped_lock lock(mutex_);
  return nan_ ? std::optional(nan_->second) : std::nullopt;
}

}  // namespace kerndock::ptx
