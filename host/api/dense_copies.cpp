#include "api/dense_copies.hpp"

namespace kerndock::api {

DenseCopies::DenseCopies(Host& host, device::Stream& stream, const Arguments& arguments)
    : host_(host), stream_(stream), arguments_(arguments.all().begin(), arguments.all().end()) {
  for (size_t index = 0; index < arguments_.size(); ++index) {
    Argument& argument = arguments_[index];
    if (!argument.bound || argument.view.is_dense()) continue;
    if (argument.first_alias != index) {
      argument.view = arguments_[argument.first_alias].view;
      continue;
    }
    bool is_read = false;
    bool is_written = false;
    for (size_t alias = index; alias < arguments_.size(); ++alias) {
      if (arguments_[alias].first_alias != index) continue;
      const loader::Arg& arg = arguments.op().args[alias];
      // A bounded output is copied in too, since the rows past its extent must stay as they are.
      is_read = is_read || arg.is_read() || arg.bounded;
      is_written = is_written || arg.is_written();
    }
    if (!argument.needs_copy && !(argument.view.on_host && is_written)) continue;
    move_to_copy(argument.view, argument.needs_copy);
    copies_.push_back({arguments.all()[index].view, argument.view, is_written});
    if (is_read) transfer(copies_.back().original, argument.view);
  }
}

void DenseCopies::move_to_copy(View& view, bool makes_dense) {
  if (makes_dense) {
    view.strides.clear();
    view.span = {.bytes = view.type.bytes()};
  }
  view.pinned = false;
  const size_t bytes = view.span.bytes;
  if (view.on_host) {
    view.data = on_host_.emplace_back(bytes).data() + view.span.before;
  } else {
    const device::Label label{"the dense copy", size_of(view.type.dtype)};
    view.data = on_device_.emplace_back(stream_.allocate(bytes, label)).get();
  }
}

void DenseCopies::transfer(const View& from, const View& to) {
  if (from.on_host) {
    if (!stream_.is_captured()) stream_.synchronize();  // The launch refuses a capture.
    const Shape dense = dense_strides(from.type.shape);
    return copy_elements({from.data, from.type, from.is_dense() ? dense : from.strides},
                         {to.data, to.type, to.is_dense() ? dense : to.strides});
  }
  const auto turn = host_.turn();
  if (to.is_dense()) {
    host_.strided_copier().gather(stream_, from.strided(), to.data);
  } else {
    host_.strided_copier().scatter(stream_, from.data, to.strided());
  }
}

void DenseCopies::write_back() {
  for (const Copy& copy : copies_) {
    if (copy.is_written) transfer(copy.copy, copy.original);
  }
}

}  // namespace kerndock::api
