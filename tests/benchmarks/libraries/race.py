"""Times an op beside a direct library call: the same data, on the same GPU, taking turns."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from harness import Bench, Json, Server, medians, output_of

COUNT = 2**28
GEMM_SIDE = 4096
ROUNDS = 3

VALUES = {"file": "values.bin", "dtype": "float32"}
MASK = {"file": "mask.bin", "dtype": "uint8"}
# Random numbers depend only on their index, so these are the first of VALUES.
RANDOM = {"dtype": "float32", "random": {"uniform": [0, 1], "seed": 1}}
SQUARE = {**RANDOM, "shape": [GEMM_SIDE, GEMM_SIDE]}


@dataclass
class Race:
    server: Server
    direct: "subprocess.Popen[str]"

    def run(self, op: str, buffers: Json, args: Json, peer: str, runs: int) -> list[float]:
        """The milliseconds of one run: the op's, then the peer's."""
        steps = [{"op": op, "args": args}]
        job = {"buffers": buffers, "steps": [{"repeat": runs, "steps": steps}]}

        def ours() -> float:
            step = self.server.run(job)["steps"][0]
            return step["ms"] / step["runs"]

        def theirs() -> float:
            assert self.direct.stdin and self.direct.stdout
            print(peer, runs, file=self.direct.stdin, flush=True)
            return float(self.direct.stdout.readline())

        return medians([ours, theirs], ROUNDS)


@contextmanager
def start_race(bench: Bench) -> Iterator[Race]:
    program = bench.program("libraries/direct")
    if not program.exists():
        output_of("cmake", "--build", bench.build, "--target", "direct")
    buffers = {
        "values": {**RANDOM, "shape": [COUNT]},
        "mask": {"dtype": "uint8", "shape": [COUNT], "random": {"integers": [0, 2], "seed": 2}},
    }
    files = {"values": VALUES["file"], "mask": MASK["file"]}
    with bench.serve("cuda") as server:
        server.run({"buffers": buffers, "outputs": files})
        with subprocess.Popen(
            [program, *files.values()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=bench.folder,
        ) as direct:
            yield Race(server, direct)
