#include "run/split/task.hpp"

#include <array>

#include "device/transfer.hpp"
#include "run/split/sharded_value.hpp"

namespace kerndock::run {
namespace {

/// Returns a buffer's current value, making one from its initial contents at the first use.
ShardedValuePtr value_of(steps::Buffer& buffer) {
  if (buffer.sharded) return sharded_value_of(buffer);
  const auto value = std::make_shared<ShardedValue>(buffer.type);
  value->on_host = buffer.initial;
  buffer.sharded = value;
  return value;
}

}  // namespace

void Task::Use::load(const Piece& piece, Range elements, platform::ThreadPool& pool) const {
  const steps::InitialBuffer contents =
      before->on_host && before->owners.empty() ? *before->on_host : steps::InitialBuffer{before};
  run::load(piece.stream(), buffer, contents, elements.first, elements.size(),
            piece.at(elements.first), pool);
  before->mark_unwritten(piece, elements);
}

Task::Task(const plan::PlannedStep& step, std::shared_ptr<launch::BoundStep> bound,
           const std::vector<steps::Buffer*>& operands, const RunContext& context,
           ModuleVariables& variables, ModuleVariables::Snapshot snapshot)
    : step_(&step),
      cluster_(&context.cluster),
      pool_(&context.pool),
      bound_(std::move(bound)),
      effects_(bound_->hidden_effects()),
      variables_(&variables),
      snapshot_(std::move(snapshot)) {
  if (bound_->rows) find_obstacle();
  add_uses(operands);
  const Cluster& cluster = context.cluster;
  for (const Use& use : uses_) {
    if (!use.after || use.role != Role::rows || cluster.size == 1) continue;
    use.after->cluster = &cluster;
    for (size_t rank = 0; rank < cluster.size; ++rank)
      use.after->owners.push_back(elements(use, share(rows(), rank, cluster.size)));
  }
}

void Task::find_obstacle() {
  if (effects_.writes_variables) obstacle_ = "it may write a __device__ variable of its module";
  for (const size_t index : effects_.only_stores) {
    const launch::Operand& operand = bound_->operands[index];
    if (is_reduction(operand.role) && !Reduction::can_be_unset(operand.type.dtype)) {
      obstacle_ = fmt::format("it stores to \"{}\", whose elements have under 4 bytes to combine",
                              operand.buffer);
    }
  }
}

void Task::add_uses(const std::vector<steps::Buffer*>& operands) {
  for (size_t index = 0; index < operands.size(); ++index) {
    const launch::Operand& operand = bound_->operands[index];
    const Role role = splits() ? operand.role : Role::rows;
    auto use = std::ranges::find(uses_, operand.buffer, &Use::buffer);
    if (use == uses_.end()) {
      use = uses_.insert(use, Use{.buffer = operand.buffer, .role = role});
      use->is_overwritten = is_reduction(role);
    }
    use_of_operand_.push_back(use - uses_.begin());
    if (role == Role::whole) use->role = role;
    if (!effects_.only_stores.contains(index)) use->is_overwritten = false;
    if (operand.read) use->before = value_of(*operands[index]);
    // A write through a pointer to const is kept like any other, unless every part has the buffer.
    if (operand.written || (effects_.may_write.contains(index) && role != Role::whole))
      use->after = std::make_shared<ShardedValue>(operand.type);
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    const Use& use = uses_[use_of_operand_[index]];
    if (!use.after) continue;
    operands[index]->sharded = use.after;
    operands[index]->initial.reset();
  }
}

bool Task::reduces() const { return std::ranges::any_of(uses_, is_reduction, &Use::role); }

Range Task::elements(const Use& use, Range rows) const {
  const size_t size = use.type().size();
  return use.role == Role::rows ? rows.times(size / this->rows()) : Range{0, size};
}

void Task::borrow_inputs(size_t halo, const std::function<void()>& settle,
                         const std::function<bool(const ShardedValue&)>& exists) const {
  for (const Use& use : uses_) {
    if (!use.before || !exists(*use.before)) continue;
    const auto need = [&](size_t rank) {
      const Range own = share(rows(), rank, cluster_->size);
      // Any rank may have to fill in the elements that no part stores.
      if (use.is_overwritten) return Range{0, use.type().size()};
      return own.size() == 0 ? Range{} : elements(use, own.grown(halo, rows()));
    };
    borrow(*use.before, need, settle);
  }
}

std::shared_ptr<launch::BoundStep> Task::part(Range window) const {
  if (!splits()) return bound_;
  return bound_->for_rows(window.first, window.size());
}

/// Gives a piece that is not loaded the contents that its part starts from.
void Task::start_piece(const Use& use, const Piece& piece, bool is_first_part) const {
  device::Stream& stream = piece.stream();
  const size_t count = piece.held.size();
  if (!use.before) {
    piece.device().sanitizer().mark_undefined(piece.memory.get(), count * piece.element_size, {});
  } else if (use.is_overwritten) {
    stream.fill(piece.memory.get(), Reduction::unset_element(use.type().dtype), count);
  } else if (is_first_part) {  // So a sum counts its earlier value once, as on one device.
    use.load(piece, piece.held, *pool_);
  } else {
    stream.fill(piece.memory.get(), std::array<std::byte, 1>{}, count * piece.element_size);
  }
}

void Task::run(StepStream& step_stream, launch::BoundStep& part, Range own, Range window,
               const std::vector<Piece*>& pieces) {
  device::Stream& stream = step_stream.stream();
  for (size_t index = 0; index < uses_.size(); ++index) {
    const Use& use = uses_[index];
    if (use.loads()) continue;
    const Range needed = elements(use, window);
    Piece& piece = *pieces[index];
    piece = at(step_->label, [&] { return Piece(stream, use.buffer, use.type().dtype, needed); });
    start_piece(use, piece, own.first == 0);
  }

  std::vector<std::byte*> addresses;
  std::set<size_t> copies;
  for (size_t index = 0; index < use_of_operand_.size(); ++index) {
    const launch::Operand& operand = bound_->operands[index];
    const bool by_rows = splits() && operand.role == Role::rows;
    addresses.push_back(pieces[use_of_operand_[index]]->at(
        by_rows ? window.first * (operand.type.size() / rows()) : 0));
    if (!uses_[use_of_operand_[index]].after) copies.insert(index);
  }
  at(step_->label, [&] { variables_->install(*bound_, snapshot_, stream); });
  if (auto extents = step_stream.run(*step_, part, addresses, copies); !extents.empty())
    extents_ = std::move(extents);

  for (size_t index = 0; index < uses_.size(); ++index) {
    const Use& use = uses_[index];
    if (use.after) use.after->note_unwritten(*pieces[index], elements(use, own));
    if (!use.reduction) continue;
    step_stream.settle();
    use.reduction->add(*device::device_source(pieces[index]->memory, use.type()));
  }
}

void Task::begin_reductions() {
  for (Use& use : uses_) {
    if (!is_reduction(use.role) || !use.after) continue;
    use.reduction = std::make_unique<Reduction>(use.role, use.type(),
                                                use.is_overwritten ? use.before : nullptr);
  }
}

void Task::end_reductions() {
  for (Use& use : uses_) {
    if (!use.reduction) continue;
    use.after->pieces.clear();
    use.after->on_host = {use.reduction->result(*cluster_)};
  }
}

void Task::apply_extents(steps::Buffers& buffers) {
  for (size_t index = 0; index < bound_->operands.size(); ++index) {
    if (!bound_->operands[index].bounded) continue;
    const int64_t extent = std::stoll(cluster_->gather(std::to_string(extents_[index]))[0]);
    steps::Buffer& buffer = buffers.set_first_extent(bound_->operands[index].buffer, extent);
    ShardedValue& longer = *sharded_value_of(buffer);
    auto shorter = std::make_shared<ShardedValue>(buffer.type);
    shorter->on_host = std::move(longer.on_host);
    shorter->pieces = std::move(longer.pieces);
    shorter->owners = std::move(longer.owners);
    shorter->unwritten = std::move(longer.unwritten);
    shorter->cluster = cluster_;
    buffer.sharded = std::move(shorter);
  }
}

}  // namespace kerndock::run
