#include "frameworks.hpp"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <vector>

#include "torch_library.hpp"

namespace kerndock::python {
namespace {

/// The frameworks by their array types. They are never freed, like the modules that they stand for.
std::vector<std::pair<PyObject*, Framework*>>& known_frameworks() {
  static auto* const known = new std::vector<std::pair<PyObject*, Framework*>>;
  return *known;
}

nb::object interned(const char* name) { return nb::steal(PyUnicode_InternFromString(name)); }

nb::object attribute(nb::handle object, nb::handle name) {
  PyObject* const value = PyObject_GetAttr(object.ptr(), name.ptr());
  if (value == nullptr) throw nb::python_error();
  return nb::steal(value);
}

bool is_false(const nb::object& value) { return value.is(Py_False); }

int dtype_key(kerndock_dtype dtype) { return dtype.code << 8 | dtype.bits; }

nb::object shape_tuple(const kerndock_tensor& tensor) {
  nb::object shape = nb::steal(PyTuple_New(tensor.rank));
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    PyTuple_SetItem(shape.ptr(), axis, PyLong_FromLongLong(tensor.shape[axis]));
  }
  return shape;
}

nb::object row_major_strides_tuple(const kerndock_tensor& tensor) {
  nb::object strides = nb::steal(PyTuple_New(tensor.rank));
  int64_t step = 1;
  for (int32_t axis = tensor.rank; axis-- > 0; step *= std::max<int64_t>(tensor.shape[axis], 1)) {
    PyTuple_SetItem(strides.ptr(), axis, PyLong_FromLongLong(step));
  }
  return strides;
}

/// DLPack's table of functions, through which C reads a library's arrays.
struct ExchangeApi {
  uint32_t major;
  uint32_t minor;
  const void* older_api;
  const void* allocate;
  const void* export_owned;
  const void* import_owned;
  int (*describe)(void* array, nb::dlpack::dltensor* tensor);
  int (*current_stream)(int32_t device_kind, int32_t device_index, void** stream);
};

class Torch final : public Framework {
 public:
  /// `dtypes` maps the key of each dtype to PyTorch's object for it.
  Torch(const ExchangeApi& api, const TorchLibrary& library, const nb::module_& torch,
        nb::dict dtypes)
      : api_(api),
        library_(library),
        dtypes_(std::move(dtypes)),
        forward_mode_(torch.attr("autograd").attr("forward_ad")),
        empty_on_cpu_(torch.attr("_C").attr("_dynamo").attr("guards").attr("_empty_strided_cpu")),
        empty_on_gpu_(torch.attr("_C").attr("_dynamo").attr("guards").attr("_empty_strided_cuda")) {
  }

  bool is_eager() const override {
    return PyLong_AsLong(attribute(forward_mode_, dual_level_).ptr()) < 0 &&
           !library_.is_intercepting();
  }

  bool is_plain(nb::handle array) const override {
    return !library_.needs_gradient(array) && !library_.has_lazy_sign(array);
  }

  bool read(nb::handle array, OwnedTensor& into) const override {
    nb::dlpack::dltensor view;
    if (api_.describe(array.ptr(), &view) != 0) {
      PyErr_Clear();
      return false;
    }
    into.tensor = {.struct_size = sizeof(kerndock_tensor),
                   .dtype = {view.dtype.code, view.dtype.bits, view.dtype.lanes},
                   .data = static_cast<std::byte*>(view.data) + view.byte_offset,
                   .shape = view.shape,
                   .strides = view.strides,
                   .rank = view.ndim,
                   .device_kind = view.device.device_type,
                   .device_index = view.device.device_id,
                   .flags = KERNDOCK_KNOWN_DEVICE};
    return view.device.device_type == KERNDOCK_DEVICE_CPU ||
           view.device.device_type == KERNDOCK_DEVICE_CUDA;
  }

  void* stream(const kerndock_tensor& tensor) const override {
    void* current = nullptr;
    if (tensor.device_kind == KERNDOCK_DEVICE_CUDA &&
        api_.current_stream(tensor.device_kind, tensor.device_index, &current) != 0) {
      throw nb::python_error();
    }
    return current;
  }

  /// Uses the allocators of the code that torch.compile writes, which take a third of the time of
  /// torch.empty.
  nb::object make(const kerndock_tensor& wanted) const override {
    const nb::handle dtype = PyDict_GetItem(dtypes_.ptr(), nb::int_(dtype_key(wanted.dtype)).ptr());
    if (!dtype.is_valid()) return {};
    return call_with(wanted.device_kind == KERNDOCK_DEVICE_CUDA ? empty_on_gpu_ : empty_on_cpu_,
                     shape_tuple(wanted), row_major_strides_tuple(wanted), dtype);
  }

  void note_write(nb::handle array) const override { library_.bump_version(array); }

 private:
  const ExchangeApi& api_;
  TorchLibrary library_;
  nb::dict dtypes_;
  nb::object forward_mode_, empty_on_cpu_, empty_on_gpu_;
  nb::object dual_level_ = interned("_current_level");
};

/// CuPy has no table of functions, and its attributes cost less than its capsules.
class CuPy final : public Framework {
 public:
  /// `dtypes` maps the key of each dtype to NumPy's object for it.
  CuPy(const nb::module_& cupy, nb::dict dtypes)
      : dtypes_(std::move(dtypes)),
        array_type_(cupy.attr("ndarray")),
        current_stream_(cupy.attr("cuda").attr("get_current_stream")) {
    for (const auto& [key, dtype] : dtypes_) keys_[dtype] = key;
  }

  bool read(nb::handle array, OwnedTensor& into) const override {
    PyObject* const key = PyDict_GetItem(keys_.ptr(), attribute(array, dtype_).ptr());
    const nb::object shape = attribute(array, shape_);
    const Py_ssize_t rank = PyTuple_Size(shape.ptr());
    if (key == nullptr || rank > KERNDOCK_MAX_RANK || is_false(attribute(array, is_dense_))) {
      return false;
    }
    for (Py_ssize_t axis = 0; axis < rank; ++axis) {
      into.shape[axis] = PyLong_AsLongLong(PyTuple_GetItem(shape.ptr(), axis));
    }
    const nb::object memory = attribute(array, data_);
    const long code_and_bits = PyLong_AsLong(key);
    into.tensor = {
        .struct_size = sizeof(kerndock_tensor),
        .dtype = {static_cast<uint8_t>(code_and_bits >> 8), static_cast<uint8_t>(code_and_bits), 1},
        .data = PyLong_AsVoidPtr(attribute(memory, address_).ptr()),
        .shape = into.shape.data(),
        .rank = static_cast<int32_t>(rank),
        .device_kind = KERNDOCK_DEVICE_CUDA,
        .device_index = static_cast<int32_t>(PyLong_AsLong(attribute(memory, device_).ptr()))};
    return true;
  }

  void* stream(const kerndock_tensor& tensor) const override {
    const nb::object current = call_with(current_stream_, nb::int_(tensor.device_index));
    return PyLong_AsVoidPtr(attribute(current, address_).ptr());
  }

  nb::object make(const kerndock_tensor& wanted) const override {
    const nb::int_ key(dtype_key(wanted.dtype));
    if (!dtypes_.contains(key)) return {};
    return call_with(array_type_, shape_tuple(wanted), nb::object(dtypes_[key]));
  }

 private:
  nb::dict dtypes_, keys_;
  nb::object array_type_, current_stream_;
  nb::object dtype_ = interned("dtype");
  nb::object shape_ = interned("shape");
  nb::object is_dense_ = interned("_c_contiguous");
  nb::object data_ = interned("data");
  nb::object address_ = interned("ptr");
  nb::object device_ = interned("device_id");
};

/// Does nothing for a PyTorch that has no table of functions, as before version 2.11, or whose
/// library is not as expected. Python then serves all its calls. `sample` is any tensor.
void introduce_torch(const nb::module_& torch, const nb::dict& dtypes, nb::handle sample) {
  constexpr const char* capsule_name = "dlpack_exchange_api";
  const nb::object tensor_type = torch.attr("Tensor");
  const nb::object capsule = nb::getattr(tensor_type, "__dlpack_c_exchange_api__", nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name) == 0) return;
  const auto* api =
      static_cast<const ExchangeApi*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name));
  if (api->major != 1 || api->describe == nullptr) return;
  const std::optional<TorchLibrary> library = TorchLibrary::find(torch, sample);
  if (!library) return;
  auto* const framework = new Torch(*api, *library, torch, dtypes);
  known_frameworks().emplace_back(tensor_type.ptr(), framework);
  known_frameworks().emplace_back(torch.attr("nn").attr("Parameter").ptr(), framework);
}

}  // namespace

Framework* Framework::of(nb::handle array) {
  for (const auto& [type, framework] : known_frameworks()) {
    if (array.type().is(type)) return framework;
  }
  return nullptr;
}

void bind_frameworks(nb::module_& module) {
  module.def("introduce_torch", introduce_torch);
  module.def("introduce_cupy", [](const nb::module_& cupy, const nb::dict& dtypes) {
    known_frameworks().emplace_back(cupy.attr("ndarray").ptr(), new CuPy(cupy, dtypes));
  });
}

}  // namespace kerndock::python
