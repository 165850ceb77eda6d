#include "api/view.hpp"

#include "api/c_boundary.hpp"

namespace kerndock::api {
namespace {

using Place = device::Location::Kind;

bool are_dense(const Shape& shape, const int64_t* strides) {
  int64_t step = 1;
  for (size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != step) return false;
  }
  return true;
}

std::string name_of_device(int32_t kind, int32_t index) {
  if (kind == KERNDOCK_DEVICE_CUDA) return fmt::format("cuda:{}", index);
  return kind == KERNDOCK_DEVICE_EMU ? "emu" : fmt::format("a device of kind {}", kind);
}

void check_device_memory(device::Device& device, const void* address, size_t bytes) {
  const device::Location location = device.locate(address, bytes);
  if (location.kind == Place::pageable) {
    throw input_error(
        "its {} bytes are not in the memory of {}; check its shape, or if it is host memory, give "
        "KERNDOCK_DEVICE_CPU",
        bytes, device.info().id());
  }
  if (location.kind == Place::device && location.index != device.info().index) {
    throw input_error("its memory is on cuda:{}, but the host is on {}", location.index,
                      device.info().id());
  }
}

}  // namespace

int32_t kind_code(const device::Info& info) {
  return info.kind == device::Kind::cuda ? KERNDOCK_DEVICE_CUDA : KERNDOCK_DEVICE_EMU;
}

void read_type(kerndock_dtype dtype, int32_t rank, const int64_t* shape, TensorType& into) {
  const auto known = find_dtype(static_cast<DTypeClass>(dtype.code), dtype.bits / 8);
  if (!known || dtype.lanes != 1 || dtype.bits % 8 != 0) {
    throw input_error("no dtype has code {}, {} bits and {} lanes", dtype.code, dtype.bits,
                      dtype.lanes);
  }
  if (rank < 0 || rank > KERNDOCK_MAX_RANK) {
    throw input_error("a rank of {} is not possible; use 0 to {}", rank, KERNDOCK_MAX_RANK);
  }
  if (rank > 0) non_null(shape, "shape");
  into.dtype = *known;
  into.shape.assign(shape, shape + rank);
  validate(into);
}

bool check_host_memory(device::Device& device, const void* address, size_t bytes) {
  const device::Location location = device.locate(address, bytes);
  if (location.kind == Place::device && device.info().kind == device::Kind::cuda) {
    throw input_error("it is given as host memory, but is on cuda:{}", location.index);
  }
  return location.kind == Place::pinned;
}

void View::assign(const kerndock_tensor& tensor, device::Device& device) {
  check_flags(tensor.flags, KERNDOCK_READ_ONLY | KERNDOCK_KNOWN_DEVICE);
  read_type(tensor.dtype, tensor.rank, tensor.shape, type);
  const bool from_host = tensor.device_kind == KERNDOCK_DEVICE_CPU;
  const device::Info& info = device.info();
  has_memory = tensor.device_kind != KERNDOCK_DEVICE_NONE;
  if (has_memory && !from_host &&
      (tensor.device_kind != kind_code(info) || tensor.device_index != info.index)) {
    throw input_error("it is on {}, but the host is on {}; give host memory or that device's",
                      name_of_device(tensor.device_kind, tensor.device_index), info.id());
  }
  const auto place = [this] { return std::tuple(data, span.before, span.bytes, on_host); };
  const auto old_place = place();
  data = static_cast<std::byte*>(tensor.data);
  span = {.bytes = has_memory ? type.bytes() : 0};
  on_host = from_host;
  strides.clear();
  if (span.bytes == 0) return;

  if (tensor.strides != nullptr && !are_dense(type.shape, tensor.strides)) {
    strides.assign(tensor.strides, tensor.strides + tensor.rank);
    span = byte_span_of(type, strides);
  }
  const size_t alignment = size_of(type.dtype) / (on_host && is_complex(type.dtype) ? 2 : 1);
  if ((reinterpret_cast<uintptr_t>(non_null(data, "data")) & (alignment - 1)) != 0) {
    throw input_error("its address is not a multiple of {}, as {} needs", alignment,
                      name_of(type.dtype));
  }
  if (place() == old_place || (!on_host && (tensor.flags & KERNDOCK_KNOWN_DEVICE) != 0)) return;
  const device::ContextGuard guard(device);
  pinned = on_host && check_host_memory(device, lowest(), span.bytes);
  if (!on_host) check_device_memory(device, lowest(), span.bytes);
}

bool View::overlaps(const View& other) const {
  const bool spans_overlap = span.bytes > 0 && other.span.bytes > 0 &&
                             std::less()(lowest(), other.lowest() + other.span.bytes) &&
                             std::less()(other.lowest(), lowest() + span.bytes);
  if (!spans_overlap || (is_dense() && other.is_dense())) return spans_overlap;
  const Shape own = is_dense() ? dense_strides(type.shape) : strides;
  const Shape theirs = other.is_dense() ? dense_strides(other.type.shape) : other.strides;
  return may_share_bytes({data, type, own}, {other.data, other.type, theirs});
}

bool View::is_same_array(const View& other) const {
  return data == other.data && type == other.type && strides == other.strides &&
         on_host == other.on_host;
}

}  // namespace kerndock::api
