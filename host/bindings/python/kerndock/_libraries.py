"""What differs between the libraries that arrays come from.

PyTorch and CuPy are never imported: whoever has one of their arrays has done that.
"""

import functools
import sys
from typing import Any

import numpy as np

from . import _native, _numpy
from ._buffer import Buffer
from ._streams import DEFAULT_STREAM, LEGACY_STREAM, FixedHome, Home
from ._tracing import has_tangent
from ._values import DTYPES, FOREIGN_TO_NUMPY, Shape


def by_native_key(dtypes: dict[str, Any]) -> dict[int, Any]:
    """Keys a library's dtypes by their codes and bits, as the native module does."""
    return {DTYPES[name][0] << 8 | DTYPES[name][1]: dtype for name, dtype in dtypes.items()}


class Library:
    """Any producer of DLPack. Its results are buffers, or NumPy's arrays in host memory."""

    knows_streams = False
    """Whether `home` is truly where the library goes on working, and releases memory."""

    def export(self, array: Any) -> object | None:
        """A capsule of the array's own memory, or None if only a `copy` of it can be read."""
        on_device = array.__dlpack_device__()[0] not in (1, 3)  # 3 is pinned host memory
        stream = LEGACY_STREAM if on_device else None
        try:
            capsule: object = array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # the protocol's way to say that it predates version 1
            capsule = array.__dlpack__(stream=stream)
        return capsule

    def copy(self, array: Any) -> Any:
        """A dense copy in the same place."""
        return _numpy.dense(_numpy.plain(array))

    def copy_from_gpu(self, array: Any) -> Any:
        """A copy in host memory of an array that is on a GPU, and otherwise None."""
        return None

    def copy_to_gpu(self, copy: Any, array: Any) -> None:
        """Undoes `copy_from_gpu`."""
        raise NotImplementedError

    def home(self, array: Any, device_index: int) -> Home:
        return FixedHome(DEFAULT_STREAM)

    def empty(self, host: _native.Host, like: Any, shape: Shape, dtype: str) -> Any:
        """An array for a result, in the same place as `like`."""
        if like.__dlpack_device__()[0] in (1, 3):
            return _numpy.empty(shape, dtype)
        return Buffer(host, shape, dtype, None)


class NumPy(Library):
    def export(self, array: Any) -> object | None:
        return _numpy.export(array)

    def empty(self, host: _native.Host, like: Any, shape: Shape, dtype: str) -> Any:
        return _numpy.empty(shape, dtype)


class ArrayLike(NumPy):
    """What NumPy makes an array of: its subclasses, Python's buffers, lists and numbers."""

    def export(self, array: Any) -> object | None:
        if isinstance(array, np.ndarray):
            return _numpy.export(_numpy.plain(array))
        try:
            view = memoryview(array)
        except TypeError:
            return None
        return _numpy.export(np.asarray(view))


class Buffers(Library):
    knows_streams = True

    def export(self, array: Buffer) -> object | None:
        return array._capsule

    def home(self, array: Buffer, device_index: int) -> Home:
        return array._home

    def empty(self, host: _native.Host, like: Buffer, shape: Shape, dtype: str) -> Any:
        return Buffer(host, shape, dtype, like._stream)


class Torch(Library):
    knows_streams = True

    def __init__(self, torch: Any) -> None:
        self._torch = torch
        self._to_dlpack = torch.utils.dlpack.to_dlpack
        named = {name: getattr(torch, name) for name in DTYPES if hasattr(torch, name)}
        sample = torch.from_dlpack(np.zeros(1))  # made by no operator, so no tracer records it
        _native.introduce_torch(torch, by_native_key(named), sample)
        self._homes: dict[int, Home] = {}

    def export(self, array: Any) -> object | None:
        if array.requires_grad and self._torch.is_grad_enabled():
            raise BufferError(
                "autograd would not see the op; call it through kerndock.torch.register, or "
                "detach() the tensor, or use torch.no_grad()"
            )
        if has_tangent(array):
            raise BufferError("forward-mode differentiation would not see the op; detach() it")
        # The memory of a conjugated or negated view does not hold its values.
        if array.is_conj() or array.is_neg():
            return None
        capsule: object = self._to_dlpack(array)
        return capsule

    def copy(self, array: Any) -> Any:
        return array.resolve_conj().resolve_neg()

    def copy_from_gpu(self, array: Any) -> Any:
        return self.copy(array).cpu() if array.is_cuda else None

    def copy_to_gpu(self, copy: Any, array: Any) -> None:
        array.copy_(copy)

    def home(self, array: Any, device_index: int) -> Home:
        if device_index not in self._homes:
            # torch.cuda.current_stream() builds an object, which takes longer than a launch.
            current = self._torch._C._cuda_getCurrentRawStream
            self._homes[device_index] = functools.partial(current, device_index)
        return self._homes[device_index]

    def empty(self, host: _native.Host, like: Any, shape: Shape, dtype: str) -> Any:
        return like.new_empty(shape, dtype=getattr(self._torch, dtype))


class CuPy(Library):
    knows_streams = True

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy
        named = {name: np.dtype(name) for name in DTYPES if name not in FOREIGN_TO_NUMPY}
        _native.introduce_cupy(cupy, by_native_key(named))
        self._homes: dict[int, Home] = {}

    def export(self, array: Any) -> object | None:
        if any(step % array.itemsize for step in array.strides):
            return None
        capsule: object = array.__dlpack__(stream=-1)  # the launch orders the streams
        return capsule

    def copy(self, array: Any) -> Any:
        with array.device:
            return array.copy(order="C")

    def copy_from_gpu(self, array: Any) -> Any:
        return array.get()

    def copy_to_gpu(self, copy: Any, array: Any) -> None:
        with array.device:
            array[...] = self._cupy.asarray(copy)

    def home(self, array: Any, device_index: int) -> Home:
        if device_index not in self._homes:
            current = self._cupy.cuda.get_current_stream
            self._homes[device_index] = lambda: current(device_index).ptr
        return self._homes[device_index]

    def empty(self, host: _native.Host, like: Any, shape: Shape, dtype: str) -> Any:
        with like.device:
            return self._cupy.empty(shape, dtype)


NUMPY = NumPy()


@functools.cache
def library_of(kind: type) -> Library:
    if kind is np.ndarray:
        return NUMPY
    if issubclass(kind, Buffer):
        return Buffers()
    for name, type_name, library in (("torch", "Tensor", Torch), ("cupy", "ndarray", CuPy)):
        base = getattr(sys.modules.get(name), type_name, None)
        if base is not None and issubclass(kind, base):
            return library(sys.modules[name]) if kind is base else library_of(base)
    if hasattr(kind, "__dlpack__") and not issubclass(kind, np.ndarray):
        return Library()
    return ArrayLike()
