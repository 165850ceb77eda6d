"""Arrays that stay on the host's device."""

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _native, _numpy
from ._errors import InputError
from ._streams import FixedHome, StreamLike, address_of
from ._values import DTYPES, Shape

CPU = (1, 0)


class Buffer:
    """A dense array on a host's device, from `Host.empty`, `Host.upload` or an op.

    It belongs to one stream, which follows every op that uses it. Its memory is given back when
    nothing refers to it.
    """

    def __init__(
        self, host: _native.Host, shape: Shape, dtype: str, stream: StreamLike | None
    ) -> None:
        self._host = host
        self._shape = shape
        self._dtype = dtype
        self._stream = stream
        self._home = FixedHome(address_of(stream))
        self._offset = 0
        self._memory = _native.Allocation(host, *DTYPES[dtype], shape, self._home(), (stream,))
        self._capsule = self._memory.capsule(0, shape, False, True)

    @property
    def shape(self) -> Shape:
        return self._shape

    @property
    def dtype(self) -> str:
        """A name, such as "float32"."""
        return self._dtype

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def nbytes(self) -> int:
        return self.size * DTYPES[self._dtype][1] // 8

    def __repr__(self) -> str:
        return f"<kerndock.Buffer {self._dtype} {self._shape}>"

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a buffer of rank 0 has no length")
        return self._shape[0]

    def __getitem__(self, rows: slice) -> "Buffer":
        """Some adjacent rows, in the same memory."""
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("a buffer takes only a slice of adjacent rows, such as [2:5]")
        chosen = range(len(self))[rows]
        view = copy.copy(self)
        view._shape = (len(chosen), *self._shape[1:])
        view._offset += chosen.start * self.nbytes // max(len(self), 1)
        view._capsule = self._memory.capsule(view._offset, view._shape, False, True)
        return view

    def write(self, array: ArrayLike) -> None:
        """Copies in a host array of the same dtype and shape."""
        source = _numpy.dense(_numpy.plain(array))
        self._require_like(source)
        self._memory.upload(self._offset, _numpy.export(source))

    def numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Waits for the buffer's stream, and copies it to a new array or to `out`."""
        if out is None:
            out = _numpy.empty(self._shape, self._dtype)
        elif not isinstance(out, np.ndarray):
            raise InputError(f"out must be an array of NumPy, and not {type(out).__name__}")
        self._require_like(out)
        capsule = _numpy.export(out)
        if capsule is None or not (out.flags.writeable and out.flags.c_contiguous):
            raise InputError("out must be writeable, dense and row-major")
        self._memory.download(self._offset, capsule)
        return out

    def _bytes(self) -> NDArray[np.uint8]:
        """A copy of the elements that needs no dtype of NumPy's."""
        raw = np.empty(self.nbytes, np.uint8)
        self._memory.download(self._offset, _numpy.export(raw))
        return raw

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a buffer is on the device, so NumPy can only have a copy")
        return self.numpy() if dtype is None else self.numpy().astype(dtype, copy=False)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._host.device_kind, self._host.device_index

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        """Lends the memory to another library, whose `stream` then follows the buffer's."""
        if dl_device == CPU and copy is not False:
            return self.numpy().__dlpack__(max_version=max_version)
        if copy or dl_device not in (None, self.__dlpack_device__()):
            raise BufferError("a buffer can be lent where it is, or copied to the CPU")
        if stream != -1 and address_of(stream) != self._home:
            self._host.follow(address_of(stream), self._home())
        versioned = max_version is not None and max_version[0] >= 1
        return self._memory.capsule(self._offset, self._shape, True, versioned)

    def _require_like(self, array: NDArray[Any]) -> None:
        if (array.dtype.name, array.shape) != (self._dtype, self._shape):
            raise InputError(
                f"the buffer is {self._dtype} {self._shape}, "
                f"but the array is {array.dtype.name} {array.shape}"
            )
