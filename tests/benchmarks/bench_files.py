"""Whole processes on large files. It needs a GPU, and 32 GiB in --folder."""

import filecmp
import re
import subprocess
import sys
import time
from pathlib import Path

from bench_jobs import ADD, ELEMENTS, random_inputs, sum_job
from harness import Bench, Row, Word, medians, output_of, seconds_of

CUPY_SUM = "import sys, cupy as c; c.save(sys.argv[3], c.load(sys.argv[1]) + c.load(sys.argv[2]))"


def resident_mib(pid: int, folder: Path) -> float:
    """A process and its children, without the pages of the job's own files."""
    try:
        maps = Path(f"/proc/{pid}/smaps").read_text()
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    except OSError:
        return 0
    regions = re.findall(r"^[0-9a-f]+-[0-9a-f]+ (.*)\n(?:.*\n)*?Rss: +(\d+)", maps, re.MULTILINE)
    own = sum(int(kib) for name, kib in regions if str(folder) not in name) / 1024
    return own + sum(resident_mib(int(child), folder) for child in children)


def peak_mib(bench: Bench, *command: Word) -> float:
    peak = 0.0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, resident_mib(process.pid, bench.folder))
            time.sleep(0.005)
    if process.returncode != 0:
        raise RuntimeError("a benchmark's job failed")
    return peak


def writing(output: Path, *command: Word) -> float:
    output.unlink(missing_ok=True)
    return seconds_of(*command)


def measure(bench: Bench) -> None:
    if not bench.gpu:
        return
    a, b, ours, theirs = (bench.folder / f"{name}.npy" for name in ("a", "b", "ours", "theirs"))

    def make_inputs(count: int) -> None:
        job = {"buffers": random_inputs(count), "outputs": {"a": str(a), "b": str(b)}}
        output_of(bench.kerndock, "run", "--device", "emu", bench.write_job("inputs.json", job))

    buffers = {"a": {"file": str(a)}, "b": {"file": str(b)}}
    job = {"buffers": buffers, "steps": [ADD], "outputs": {"c": str(ours)}}
    run = (bench.kerndock, "run", "--device", "cuda")
    add = (*run, bench.write_job("add.json", job))
    tiny = peak_mib(bench, *run, bench.write_job("tiny.json", sum_job(1024, [ADD])))

    make_inputs(ELEMENTS)
    cupy = writing(theirs, sys.executable, "-c", CUPY_SUM, a, b, theirs)
    cupy = min(cupy, writing(theirs, sys.executable, "-c", CUPY_SUM, a, b, theirs))
    by_hand, whole, streamed = medians(
        [
            lambda: writing(theirs, bench.program("jobs/streamed_add"), a, b, theirs),
            lambda: writing(ours, *add),
            lambda: writing(ours, *add, "--memory-limit", "256MiB"),
        ],
        rounds=3,
    )
    if not filecmp.cmp(ours, theirs, shallow=False):
        raise RuntimeError("Kerndock and the hand-written program wrote different files")
    name = "two 1 GiB .npy files to a third"
    bench.add(Row(name, whole, "s", "CuPy", cupy, "<= 1/5", 5 * whole <= cupy))
    bench.add(Row(name, whole, "s", "streamed by hand", by_hand, "<= 1.2", whole <= 1.2 * by_hand))
    bench.add(Row(f"{name}, with --memory-limit 256MiB", streamed, "s", "by hand", by_hand))
    extra = peak_mib(bench, *add) - tiny
    bench.add(Row("memory beyond a tiny job's", extra, "MiB", target="< 512", met=extra < 512))

    for file in (a, b, ours, theirs):
        file.unlink()
    make_inputs(10 * ELEMENTS)
    tenfold = writing(ours, *add)
    bench.add(
        Row("ten times the data", tenfold, "s", "once", whole, "<= 10", tenfold <= 10 * whole)
    )
    ours.unlink()
    bench.add(Row("its memory", peak_mib(bench, *add) - tiny, "MiB", "once", extra))
    for file in (a, b, ours):
        file.unlink()
