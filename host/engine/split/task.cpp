#include "engine/split/task.hpp"

#include <array>

#include "device/transfer.hpp"
#include "engine/split/remote.hpp"

namespace kerndock::engine {
namespace {

SpreadPtr value_of(Buffer& buffer) {
  if (!buffer.spread) {
    buffer.spread = std::make_shared<Spread>(buffer.type);
    buffer.spread->on_host = buffer.initial;
  }
  return buffer.spread;
}

}  // namespace

void Task::Use::load(const Piece& piece, Range elements, platform::ThreadPool& pool) const {
  const InitialBuffer contents =
      before->on_host && before->owners.empty() ? *before->on_host : InitialBuffer{before};
  engine::load(piece.device(), buffer, contents, elements.first, elements.size(),
               piece.at(elements.first), pool);
  before->mark_unwritten(piece, elements);
}

Task::Task(const PlannedStep& step, std::shared_ptr<Work> work,
           const std::vector<Buffer*>& operands, const Cluster& cluster)
    : step_(&step), cluster_(&cluster), work_(std::move(work)) {
  for (size_t index = 0; index < operands.size(); ++index) {
    const Operand& operand = work_->operands[index];
    const Role role = splits() ? operand.role : Role::rows;
    auto use = std::ranges::find(uses_, operand.buffer, &Use::buffer);
    if (use == uses_.end()) use = uses_.insert(use, Use{operand.buffer, nullptr, nullptr, role});
    use_of_operand_.push_back(use - uses_.begin());
    if (role == Role::whole) use->role = role;
    if (operand.read) use->before = value_of(*operands[index]);
    if (operand.written) use->after = std::make_shared<Spread>(operand.type);
  }
  for (size_t index = 0; index < operands.size(); ++index) {
    if (!work_->operands[index].written) continue;
    operands[index]->spread = uses_[use_of_operand_[index]].after;
    operands[index]->initial.reset();
  }
  for (const Use& use : uses_) {
    if (!use.after || use.role != Role::rows || cluster.size == 1) continue;
    use.after->cluster = &cluster;
    for (size_t rank = 0; rank < cluster.size; ++rank)
      use.after->owners.push_back(elements(use, share(rows(), rank, cluster.size)));
  }
}

bool Task::reduces() const { return std::ranges::any_of(uses_, is_reduction, &Use::role); }

Range Task::elements(const Use& use, Range rows) const {
  const size_t size = use.type().size();
  return use.role == Role::rows ? rows.times(size / this->rows()) : Range{0, size};
}

void Task::borrow_inputs(size_t halo, const std::function<void()>& settle,
                         const std::function<bool(const Spread&)>& exists) const {
  for (const Use& use : uses_) {
    if (!use.before || !exists(*use.before)) continue;
    const auto need = [&](size_t rank) {
      const Range own = share(rows(), rank, cluster_->size);
      return own.size() == 0 ? Range{} : elements(use, own.grown(halo, rows()));
    };
    borrow(*use.before, need, settle);
  }
}

void Task::run(Lane& lane, Range own, Range window, const std::vector<Piece*>& pieces) {
  device::Device& device = lane.device();
  for (size_t index = 0; index < uses_.size(); ++index) {
    const Use& use = uses_[index];
    if (use.loads()) continue;
    const Range needed = elements(use, window);
    Piece& piece = *pieces[index] =
        at(step_->label, [&] { return Piece(device, use.buffer, use.type().dtype, needed); });
    if (use.before) {  // a kernel that adds to a total starts from nothing in each part
      device.fill(piece.memory.get(), std::array<std::byte, 1>{}, use.type().bytes());
    } else {
      device.mark_undefined(piece.memory.get(), needed.size() * piece.element_size);
    }
  }

  std::vector<std::byte*> addresses;
  for (size_t index = 0; index < use_of_operand_.size(); ++index) {
    const Operand& operand = work_->operands[index];
    const bool by_rows = splits() && operand.role == Role::rows;
    addresses.push_back(pieces[use_of_operand_[index]]->at(
        by_rows ? window.first * (operand.type.size() / rows()) : 0));
  }
  const std::unique_ptr<Work> part =
      splits() ? work_->for_rows(window.first, window.size()) : nullptr;
  if (auto extents = lane.run(*step_, part ? *part : *work_, addresses); !extents.empty())
    extents_ = std::move(extents);

  for (size_t index = 0; index < uses_.size(); ++index) {
    const Use& use = uses_[index];
    if (use.after) use.after->note_unwritten(*pieces[index], elements(use, own));
    if (!use.reduction) continue;
    lane.settle();
    use.reduction->add(*device::device_source(pieces[index]->memory, use.type()));
  }
}

void Task::begin_reductions() {
  for (Use& use : uses_) {
    if (!is_reduction(use.role)) continue;
    use.reduction = std::make_unique<Reduction>(use.role, use.type());
    if (use.before && !use.loads() && cluster_->rank == 0) use.reduction->add(*use.before);
  }
}

void Task::end_reductions() {
  for (Use& use : uses_) {
    if (!use.reduction) continue;
    use.after->pieces.clear();
    use.after->on_host = {use.reduction->result(*cluster_)};
  }
}

void Task::apply_extents(Buffers& buffers) {
  for (size_t index = 0; index < work_->operands.size(); ++index) {
    if (!work_->operands[index].bounded) continue;
    const int64_t extent = std::stoll(cluster_->gather(std::to_string(extents_[index]))[0]);
    Buffer& buffer = buffers.set_first_extent(work_->operands[index].buffer, extent);
    auto shorter = std::make_shared<Spread>(buffer.type);
    shorter->on_host = std::move(buffer.spread->on_host);
    shorter->pieces = std::move(buffer.spread->pieces);
    shorter->owners = std::move(buffer.spread->owners);
    shorter->unwritten = std::move(buffer.spread->unwritten);
    shorter->cluster = cluster_;
    buffer.spread = std::move(shorter);
  }
}

}  // namespace kerndock::engine
