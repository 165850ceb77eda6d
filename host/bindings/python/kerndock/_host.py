"""One device, and the plugins loaded for it."""

import json
import os
import threading
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from _kerndock_command import plugin_path
from numpy.typing import ArrayLike

from . import _native, _numpy
from ._buffer import Buffer
from ._command import flags, job_file, run_command
from ._connection import Connection
from ._errors import InputError
from ._job import Job, run_job
from ._module import Module
from ._op import Op
from ._plugin import Plugin
from ._signature import Json
from ._streams import Stream, StreamLike, address_of
from ._tuning import sweep_option, tune_file
from ._values import PathLike, dtype_name, encode, integers

os.register_at_fork(after_in_child=_native.note_fork)


def devices() -> list[Json]:
    """This machine's GPUs and then emu, each as in `kerndock devices --json`."""
    listing: list[Json] = json.loads(_native.devices())
    return listing


class Host:
    """Opens a device. Any thread may use a host, and whatever comes from it.

    Arguments:
        device: "auto" (the fastest GPU, or else emu), "cuda", "cuda:N" or "emu". A list with
            commas shares jobs among several devices; ops run on its first.
        plugin_dirs: searched before KERNDOCK_PLUGIN_PATH, the plugins that pip has installed, the
            user's and the bundled ones.
        sanitize: check every call and job for races and bad accesses, and raise `SanitizerError`
            for a finding. "auto" then means emu. KERNDOCK_SANITIZE=1 does this for every host.
        arch: "sm_80" or "sm_90", which emu then presents to all code. "auto" then means emu.
    """

    def __init__(
        self,
        device: str = "auto",
        plugin_dirs: Iterable[PathLike] | PathLike = (),
        *,
        sanitize: bool = False,
        arch: str | None = None,
    ) -> None:
        if arch is not None:
            if str(device).lower() not in ("auto", "emu"):
                raise InputError(f"only emu can present another architecture, and not {device}")
            device = f"emu:{arch}"
        folders = [plugin_dirs] if isinstance(plugin_dirs, str | os.PathLike) else plugin_dirs
        absolute = [Path(folder).absolute() for folder in (*folders, *plugin_path())]
        host = _native.Host(encode(str(device)), tuple(map(encode, absolute)), bool(sanitize))
        self._device: Json = json.loads(host.device())
        # The device's id is "emu" for every architecture, and the command must be told which.
        first = str(device).lower().partition(",")[0]
        self._open = Connection(host, first if first.startswith("emu:") else self.device, absolute)
        self._plugins: dict[str, Plugin] = {}
        self._lock = threading.RLock()

    def __repr__(self) -> str:
        return f"<kerndock.Host on {self.device}{'' if self._open.host else ', closed'}>"

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Buffers and prepared calls stay usable; the device is let go with the last of them."""
        with self._lock:
            self._open.host = None
            while self._plugins:
                self._plugins.popitem()[1]._let_go()

    @property
    def device(self) -> str:
        """Such as "cuda:0" or "emu"."""
        return str(self._device["id"])

    @property
    def device_info(self) -> Json:
        """Its entry in `kerndock.devices()`."""
        return dict(self._device)

    @property
    def sanitizes(self) -> bool:
        return self._open().sanitizes

    def plugins(self) -> list[str]:
        """The names of the plugins that can be or have been loaded. It loads nothing."""
        return [entry["name"] for entry in json.loads(self._open().plugins())]

    def plugin(self, name: str) -> Plugin:
        """The plugin of this name on the search path, which is loaded at first use."""
        if (plugin := self._plugins.get(name)) is None:
            with self._lock:
                plugin = self._plugins.setdefault(name, Plugin(self._open, name))
        return plugin

    def load(self, file: PathLike) -> Plugin:
        """Loads the plugin in a file, in place of any other of its name."""
        path = Path(file).absolute()
        with self._lock:
            self._open().load(encode(path))
            if path.stem in self._plugins:
                self._plugins[path.stem]._refresh()
            return self.plugin(path.stem)

    def op(self, name: str) -> Op:
        """`name` is "PLUGIN.OP"."""
        plugin, _, op = name.rpartition(".")
        if not plugin:
            raise InputError(f'"{name}" is no op\'s name, which is PLUGIN.OP')
        ops = self.plugin(plugin).ops
        if op not in ops:
            raise InputError(f'{plugin} has no op "{op}", only {", ".join(ops)}')
        return ops[op]

    def compile(
        self,
        source: str,
        *,
        options: Iterable[str] = (),
        kernels: Iterable[str] = (),
        folder: PathLike | None = None,
    ) -> Module:
        """Compiles CUDA source text, or takes it from the cache of modules.

        Arguments:
            options: for the compiler, such as "-DN=4", "-Iheaders" or "--use_fast_math".
            kernels: instances of templates to compile at once, such as "scale<float>". Any other
                costs a compilation of its own.
            folder: where `#include "..."` looks first; by default the working directory.
        """
        if not isinstance(source, str):
            raise TypeError(f"compile takes the source as a str, not {type(source).__name__}")

        def texts(given: Iterable[str]) -> tuple[bytes, ...]:
            return tuple(map(encode, [given] if isinstance(given, str) else given))

        module = _native.Module(
            self._open(), encode(source), encode(folder or ""), texts(options), texts(kernels)
        )
        return Module(self._open, module)

    def empty(
        self, shape: int | Sequence[int], dtype: Any, *, stream: StreamLike | None = None
    ) -> Buffer:
        """A buffer on the device, with undefined contents, that belongs to `stream`."""
        return Buffer(self._open(), integers(shape, "shape"), dtype_name(dtype), stream)

    def upload(self, array: ArrayLike, *, stream: StreamLike | None = None) -> Buffer:
        """A buffer with a copy of a host array."""
        source = _numpy.plain(array)
        buffer = self.empty(source.shape, source.dtype, stream=stream)
        buffer.write(source)
        return buffer

    def stream(self) -> Stream:
        """A new stream, which does not wait for the default one."""
        return Stream(self._open())

    def synchronize(self, stream: StreamLike | None = None) -> None:
        """Waits for the work on a stream, or on the default one, and raises if it failed."""
        self._open().synchronize(address_of(stream))

    def run(
        self,
        job: Job | None = None,
        *,
        text: str | None = None,
        set: Mapping[str, Any] | None = None,
        folder: PathLike | None = None,
        memory_limit: int | None = None,
        dry_run: bool = False,
        sanitize: bool = False,
        graphs: bool = False,
        fuse: str = "auto",
        check: bool = True,
    ) -> Json:
        """Runs a job to its end, and returns the report of `kerndock run --json`.

        Arguments:
            job: a job's file, or the job as a dict.
            text: the job as JSON, in place of `job`.
            set: other values for its vars.
            folder: what the paths in a dict or in `text` are relative to.
            memory_limit: the most bytes of a device to use; a larger job streams.
            graphs: replay small steps as CUDA graphs. While one is recorded, another thread that
                waits for the whole device fails.
            fuse: whether elementwise steps run as one kernel: "auto", "always" or "never".
            check: whether a failed check raises `JobFailed`, and an unverified one
                `JobUnverified`. An error always raises.
        """
        given = [each for each in (job, text) if each is not None]
        if len(given) != 1:
            raise TypeError("run takes either a job or its text")
        return run_job(
            self._open(),
            given[0],
            is_text=job is None,
            settings=set or {},
            folder=folder,
            memory_limit=memory_limit,
            dry_run=dry_run,
            sanitize=sanitize,
            graphs=graphs,
            fuse=fuse,
            check=check,
        )

    def tune(
        self,
        job: Job,
        *,
        set: Mapping[str, Any] | None = None,
        sweep: Mapping[str, Iterable[Any]] | None = None,
        folder: PathLike | None = None,
        budget: int | None = None,
        seed: int | None = None,
        step: str | None = None,
        timeout: float | None = None,
    ) -> Json:
        """Tunes a job's steps, stores the results, and returns those of `kerndock tune --json`.

        Arguments:
            job: a job's file, or the job as a dict.
            set: other values for its vars.
            sweep: lists of values for its vars; it is tuned for each combination.
            folder: what the paths in a dict are relative to. A temporary file is written there.
            budget, seed, step, timeout: as the command's flags.
        """
        options = flags(budget=budget, seed=seed, step=step, timeout=timeout)
        options += [sweep_option(name, values) for name, values in (sweep or {}).items()]
        with job_file(job, folder, set or {}) as file:
            result = tune_file(self._open, file, options)
        for plugin in list(self._plugins.values()):
            plugin._let_go()
        return result

    def profile(
        self,
        job: Job,
        *,
        set: Mapping[str, Any] | None = None,
        folder: PathLike | None = None,
        html: PathLike | None = None,
        target: str | None = None,
        timeout: float | None = None,
    ) -> Json:
        """Counts what a job's kernels do on emu, and returns what `kerndock profile --json` does.

        `job`, `set` and `folder` are as for `tune`, and the rest as the command's flags.
        """
        page = None if html is None else os.fsdecode(html)
        with job_file(job, folder, set or {}) as file:
            options = flags(html=page, target=target, timeout=timeout, device=self._open.emu)
            return run_command(self._open, "profile", file, options)[1]

    def explain(
        self,
        job: Job,
        element: str | None = None,
        *,
        first_nan: bool = False,
        set: Mapping[str, Any] | None = None,
        folder: PathLike | None = None,
        timeout: float | None = None,
    ) -> Json:
        """Runs a job on emu with `--explain ELEMENT` or `--first-nan`, and returns its report.

        A failed check does not raise. `job`, `set` and `folder` are as for `tune`.
        """
        if element is None and not first_nan:
            raise TypeError("explain takes an element, such as 'out[17]', or first_nan=True")
        options = flags(explain=element, timeout=timeout, device=self._open.emu)
        options += [b"--first-nan"] * first_nan
        with job_file(job, folder, set or {}) as file:
            return run_command(self._open, "run", file, options)[1]
