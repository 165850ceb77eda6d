"""What the benchmarks share: the built programs, timing, and the table of results."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Word = str | Path


@dataclass
class Row:
    """One figure, beside its peer's from the same run where it has one."""

    name: str
    value: float
    unit: str
    peer: str = ""
    peer_value: float | None = None
    target: str = ""
    met: bool | None = None


class Server:
    """A `kerndock serve` process."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process

    def ask(self, request: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(request) + "\n")
        self.process.stdin.flush()
        report: Json = json.loads(self.process.stdout.readline())
        return report

    def run(self, job: Json) -> Json:
        """The report of a job that has to pass."""
        report = self.ask({"job": job})
        if report["status"] != "passed":
            raise RuntimeError(f"a benchmark's job did not pass: {report}")
        return report


@dataclass
class Bench:
    build: Path
    folder: Path
    gpu: str | None
    rows: list[Row] = field(default_factory=list)

    @property
    def kerndock(self) -> Path:
        return self.build / "bin" / "kerndock"

    @property
    def devices(self) -> list[str]:
        return ["cuda", "emu"] if self.gpu else ["emu"]

    def program(self, path: str) -> Path:
        """Something that CMake built below tests/benchmarks."""
        return self.build / "tests" / "benchmarks" / path

    def write_job(self, name: str, job: Json) -> Path:
        path = self.folder / name
        path.write_text(json.dumps(job))
        return path

    @contextmanager
    def serve(self, device: str, *options: Word) -> Iterator[Server]:
        command = [self.kerndock, "serve", "--device", device, "--log-level", "error", *options]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=self.folder
        ) as process:
            yield Server(process)

    def add(self, row: Row) -> None:
        self.rows.append(row)
        line = f"{row.name}: {row.value:.4g} {row.unit}"
        if row.peer_value is not None:
            ratio = row.value / row.peer_value
            line += f"; {row.peer}: {row.peer_value:.4g}; ratio {ratio:.3f} (1/{1 / ratio:.2f})"
        if row.target:
            line += f"; target {row.target}: {'met' if row.met else 'MISSED'}"
        print(line, flush=True)


def output_of(*command: Word) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def seconds_of(*command: Word) -> float:
    """The wall time of a whole process, which has to succeed."""
    start = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - start


def medians(rivals: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    """Takes turns between the rivals, after one round that does not count."""
    samples = [[rival() for rival in rivals] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) for column in zip(*samples, strict=True)]
