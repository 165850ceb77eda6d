"""Prepared calls that run one after another, in as few kernels as can be."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Any

from . import _native
from ._binding import Arrays
from ._call import Call
from ._errors import InputError
from ._libraries import library_of
from ._streams import StreamLike


class Chain:
    """From `kerndock.join`. `chain(stream=None)` launches it, and gives the last call's outputs."""

    def __init__(self, calls: Iterable[Call], temporaries: Iterable[Any]) -> None:
        self._calls = list(calls)
        if not self._calls:
            raise InputError("join needs at least one call")
        for call in self._calls:
            if not isinstance(call, Call):
                raise TypeError(f"join takes calls from Op.prepare, not {type(call).__name__}")
        # Every chain takes the locks in one order.
        self._locks = [call._lock for call in sorted(set(self._calls), key=id)]
        self._chain = _native.Chain([call._binding.call for call in self._calls])
        # The chain knows a temporary by its address, which no other array may come to have.
        self._temporaries = list(temporaries)
        for array in self._temporaries:
            if not any(array is own for call in self._calls for own in written_by(call)):
                raise InputError("a temporary must be an array that one of the calls writes")
            kind: type = type(array)
            if (capsule := library_of(kind).export(array)) is not None:
                self._chain.add_temporary(capsule)
        self._chain.prepare()

    def __repr__(self) -> str:
        names = ", ".join(call._binding.signature.name for call in self._calls)
        return f"<kerndock.Chain of {names}>"

    def __call__(self, stream: StreamLike | None = None) -> Any:
        return self._launch(stream, wait=False)

    def run(self, stream: StreamLike | None = None) -> Any:
        """Launches the calls, waits for them, and returns what the last has written."""
        return self._launch(stream, wait=True)

    @property
    def launches(self) -> int:
        """The number of fused kernels and of calls that run alone."""
        with self._locked():
            return self._chain.prepare()

    def _locked(self) -> ExitStack:
        with ExitStack() as stack:
            for lock in self._locks:
                stack.enter_context(lock)
            return stack.pop_all()

    def _launch(self, stream: StreamLike | None, wait: bool) -> Any:
        last = self._calls[-1]
        with self._locked():
            if any(call._arrays.must_wait for call in self._calls):
                for call in self._calls:  # each has to see its arrays anew, after the one before
                    call._binding.launch(*call._ready(stream), wait=True)
                return last._binding.result(last._arrays)
            joint = Arrays()
            for call in self._calls:
                arrays, stream = call._ready(stream)
                joint.homes += [home for home in arrays.homes if home not in joint.homes]
                joint.written_torch_tensors += arrays.written_torch_tensors
            last._binding.launch(joint, stream, wait, self._chain)
            return last._binding.result(last._arrays)


def written_by(call: Call) -> list[Any]:
    """The arrays that a call writes, with the items of its lists."""
    written = {argument.key for argument in call._binding.signature.written}
    arrays = call._arrays.by_key
    return [array for key, array in arrays.items() if key.partition(b"[")[0] in written]


def join(*calls: Call, temporaries: Iterable[Any] = ()) -> Chain:
    """Joins prepared calls of one host, so that neighbouring elementwise ops run as one kernel.

    The results are those of launching the calls in turn, bit for bit. A later `Call.update` counts.

    Arguments:
        temporaries: a list of the arrays that only carry values from one call to the next. The
            chain writes them only if it has to, and leaves their contents undefined.
    """
    return Chain(calls, temporaries)
