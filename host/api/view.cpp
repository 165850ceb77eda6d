#include "api/view.hpp"

#include "api/c_boundary.hpp"

namespace kerndock::api {
namespace {

using Place = device::Location::Kind;

void check_dense(const Shape& shape, const int64_t* strides) {
  int64_t step = 1;
  for (size_t axis = shape.size(); axis-- > 0; step *= shape[axis]) {
    if (shape[axis] == 1 || strides[axis] == step) continue;
    throw input_error(
        "it is a strided view (shape {}, strides {}); give a dense, row-major copy of it",
        to_string(shape), to_string(Shape(strides, strides + shape.size())));
  }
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
  check_flags(tensor.flags, KERNDOCK_READ_ONLY);
  read_type(tensor.dtype, tensor.rank, tensor.shape, type);
  const bool from_host = tensor.device_kind == KERNDOCK_DEVICE_CPU;
  const device::Info& info = device.info();
  if (!from_host && (tensor.device_kind != kind_code(info) || tensor.device_index != info.index)) {
    throw input_error("it is on {}, but the host is on {}; give host memory or that device's",
                      name_of_device(tensor.device_kind, tensor.device_index), info.id());
  }
  const bool same_memory = data == tensor.data && bytes == type.bytes() && on_host == from_host;
  data = static_cast<std::byte*>(tensor.data);
  bytes = type.bytes();
  on_host = from_host;
  if (bytes == 0) return;

  if (tensor.strides != nullptr) check_dense(type.shape, tensor.strides);
  const size_t alignment = size_of(type.dtype) / (on_host && is_complex(type.dtype) ? 2 : 1);
  if (reinterpret_cast<uintptr_t>(non_null(data, "data")) % alignment != 0) {
    throw input_error("its address is not a multiple of {}, as {} needs", alignment,
                      name_of(type.dtype));
  }
  if (same_memory) return;
  const device::ContextGuard guard(device);
  pinned = on_host && check_host_memory(device, data, bytes);
  if (!on_host) check_device_memory(device, data, bytes);
}

bool View::overlaps(const View& other) const {
  return bytes > 0 && other.bytes > 0 && std::less()(data, other.data + other.bytes) &&
         std::less()(other.data, data + bytes);
}

}  // namespace kerndock::api
