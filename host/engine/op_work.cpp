#include "engine/op_work.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"

namespace kerndock::engine {
namespace {

class OpWork final : public Work {
 public:
  OpWork(const loader::PluginPtr& plugin, const loader::Op& op,
         const std::vector<loader::Given>& given, const loader::LaunchRequest& launch,
         const std::string& place)
      : plugin_(plugin),
        given_(given),
        launch_(launch),
        place_(place),
        call_(plugin, op, given, launch, place) {
    for (size_t index = 0; index < op.args.size(); ++index) {
      const loader::Arg& arg = op.args[index];
      if (!arg.is_tensor()) continue;
      operands.push_back({given[index].buffer, call_.type(index), arg.is_read(), arg.is_written(),
                          arg.bounded, arg.role});
    }
    if (op.splits) find_rows();
  }

  std::unique_ptr<Work> for_rows(size_t first, size_t count) const override {
    const loader::Op& op = call_.op();
    std::vector<loader::Given> given = given_;
    for (size_t index = 0; index < given.size(); ++index) {
      if (!op.args[index].is_tensor()) continue;
      Shape& shape = (given[index].type = call_.type(index))->shape;
      given[index].may_reshape = false;
      if (op.args[index].role != Role::rows) continue;
      if (std::cmp_not_equal(shape[0], *rows)) std::ranges::fill(shape, 1);
      shape[0] = static_cast<int64_t>(count);
    }
    auto part = at("in a part of the step",
                   [&] { return std::make_unique<OpWork>(plugin_, op, given, launch_, place_); });
    part->call_.set_part(first, *rows);
    return part;
  }

  void warm_up(device::Device& device) override { call_.warm_up(device); }

  void run(device::Device& device, std::span<const Placement> placements) override {
    place(placements);
    call_.run(device);
  }

  void run_reference(std::span<const Placement> placements) override {
    place(placements);
    call_.run_reference();
  }

  std::string warning() const override {
    const std::vector<std::string> keys = call_.ignored_launch_keys();
    return keys.empty()
               ? ""
               : fmt::format("the op does not use the launch's \"{}\"", join(keys, "\" and \""));
  }

  const loader::Call* call() const override { return &call_; }
  loader::Amounts amounts() const override { return call_.amounts(); }

 private:
  /// Rows are best, as other steps will split the same buffers so; but an elementwise op with only
  /// a few can split anywhere.
  void find_rows() {
    constexpr int64_t enough_rows = 256;
    const auto first = std::ranges::find(operands, Role::rows, &Operand::role);
    if (first == operands.end() || first->type.shape.empty() || first->type.size() == 0) return;
    const int64_t leading = first->type.shape[0];
    const bool is_flat = call_.op().elementwise && leading < enough_rows;
    for (const Operand& operand : operands) {
      const Shape& shape = operand.type.shape;
      if (operand.role != Role::rows) continue;
      if (is_flat ? shape != first->type.shape : shape.empty() || shape[0] != leading) return;
    }
    allow_split(*this, is_flat ? first->type.size() : leading, call_.halo());
  }

  void place(std::span<const Placement> placements) {
    auto next = placements.begin();
    for (size_t index = 0; index < call_.op().args.size(); ++index) {
      if (!call_.op().args[index].is_tensor()) continue;
      call_.set_memory(index, next->data, next->extent);
      ++next;
    }
  }

  loader::PluginPtr plugin_;
  std::vector<loader::Given> given_;
  loader::LaunchRequest launch_;
  const std::string& place_;
  loader::Call call_;
};

}  // namespace

std::unique_ptr<Work> make_op_work(const loader::PluginPtr& plugin, const loader::Op& op,
                                   const std::vector<loader::Given>& given,
                                   const loader::LaunchRequest& launch, const std::string& place) {
  return std::make_unique<OpWork>(plugin, op, given, launch, place);
}

}  // namespace kerndock::engine
