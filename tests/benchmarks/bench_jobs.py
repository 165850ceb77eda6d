"""Whole jobs: a kernel at the memory's speed, large files, and the cost of starting."""

import filecmp
import sys
from pathlib import Path

from harness import Bench, Json, Row, medians, output_of, seconds_of

ELEMENTS = 2**28
ADD = {"op": "vector.add", "args": {"a": "a", "b": "b", "out": "c"}}


def random_inputs(count: int) -> Json:
    return {
        name: {"dtype": "float32", "shape": [count], "random": {"uniform": [0, 1], "seed": seed}}
        for seed, name in enumerate("ab")
    }


def sum_job(count: int, steps: list[Json]) -> Json:
    checks = [{"buffer": "c", "equals": "a + b", "rtol": 0, "atol": 0}]
    return {"buffers": random_inputs(count), "steps": steps, "checks": checks}


def bandwidth(bench: Bench) -> None:
    passes = 200
    job = sum_job(ELEMENTS, [{"repeat": passes, "steps": [ADD]}])
    with bench.serve("cuda") as server:
        add, copy = medians(
            [
                lambda: server.run(job)["ms"] / passes,
                lambda: float(output_of(bench.program("jobs/device_copy"))),
            ],
            rounds=3,
        )
    ours, peer = (12 * ELEMENTS / add / 1e6, 8 * ELEMENTS / copy / 1e6)
    name = "vector.add on 2^28 float32"
    bench.add(Row(name, ours, "GB/s", "device copy", peer, ">= 0.97", ours >= 0.97 * peer))


def large_files(bench: Bench) -> None:
    a, b, ours, theirs = (bench.folder / f"{name}.npy" for name in ("a", "b", "ours", "theirs"))
    inputs = {"buffers": random_inputs(ELEMENTS), "outputs": {"a": str(a), "b": str(b)}}
    output_of(bench.kerndock, "run", "--device", "emu", bench.write_job("inputs.json", inputs))
    buffers = {"a": {"file": str(a)}, "b": {"file": str(b)}}
    job = bench.write_job(
        "add.json", {"buffers": buffers, "steps": [ADD], "outputs": {"c": str(ours)}}
    )
    one_liner = (
        "import sys, cupy; cupy.save(sys.argv[3], cupy.load(sys.argv[1]) + cupy.load(sys.argv[2]))"
    )

    def writing(output: Path, *command: str | Path) -> float:
        output.unlink(missing_ok=True)
        return seconds_of(*command)

    kerndock, cupy = medians(
        [
            lambda: writing(ours, bench.kerndock, "run", "--device", "cuda", job),
            lambda: writing(theirs, sys.executable, "-c", one_liner, a, b, theirs),
        ],
        rounds=3,
    )
    if not filecmp.cmp(ours, theirs, shallow=False):
        raise RuntimeError("Kerndock and CuPy wrote different files")
    name = "whole process, two 1 GiB .npy files to a third"
    bench.add(Row(name, kerndock, "s", "CuPy", cupy, "<= 1/3", 3 * kerndock <= cupy))


def start(bench: Bench) -> None:
    job = bench.write_job("tiny.json", sum_job(1024, [ADD]))
    name = "whole process, 1,024 elements"
    [emu] = medians([lambda: seconds_of(bench.kerndock, "run", "--device", "emu", job)], rounds=21)
    bench.add(Row(f"{name}, on emu", 1e3 * emu, "ms", target="< 50 ms", met=emu < 0.05))
    if not bench.gpu:
        return
    bare = bench.program("jobs/bare_launch")
    ours, plain, tuned = medians(
        [
            lambda: 1e3 * seconds_of(bench.kerndock, "run", "--device", "cuda", job),
            lambda: 1e3 * seconds_of(bare),
            lambda: 1e3 * seconds_of("env", "CUDA_DEVICE_MAX_CONNECTIONS=1", bare),
        ],
        rounds=9,
    )
    bench.add(Row(name, ours, "ms", "one bare launch", plain, "<= 1.2", ours <= 1.2 * plain))
    bench.add(Row(name, ours, "ms", "one bare launch, with the worker's one connection", tuned))


def measure(bench: Bench) -> None:
    start(bench)
    if bench.gpu:
        bandwidth(bench)
        large_files(bench)
