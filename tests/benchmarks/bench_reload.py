"""Reloading, warm jobs and crashes, all through `kerndock serve`."""

import itertools
import resource
import shutil
import statistics
import time
from pathlib import Path

from harness import Bench, Json, Row, Server

RELOADS = 2000
WARM_JOBS = 2000
CRASHES = 100

# Each op, and what its report has to say. A plugin named for a load has its accident there.
MISHAPS = {
    "unruly.segfault": "SIGSEGV",
    "unruly.abort": "SIGABRT",
    "unruly.throw": "out of luck",
    "unruly.exit": "called exit",
    "unruly.wild_kernel": "unruly.wild_kernel",
    "unruly.segfault_in_plan": "SIGSEGV",
    "segfault_at_load.add": "SIGSEGV",
    "throw_at_load.add": "out of luck",
    "unruly.hang": "timed out",
    "unruly.endless_kernel": "timed out",
}
HANG_SECONDS = 0.25


def job_for(op: str, amount: int) -> Json:
    """Passes only if the op adds `amount` to each element."""
    return {
        "buffers": {"x": {"dtype": "int32", "shape": [1024], "fill": "3 * i"}},
        "steps": [{"op": op, "args": {"x": "x", "out": "y"}}],
        "checks": [{"buffer": "y", "equals": f"3 * i + {amount}"}],
    }


def milliseconds_of(server: Server, job: Json) -> float:
    start = time.perf_counter()
    report = server.run(job)
    elapsed = time.perf_counter() - start
    if report["warnings"]:
        raise RuntimeError(f"a benchmark's job gave a warning: {report}")
    return 1e3 * elapsed


def status_of(process: Path) -> dict[str, str]:
    try:
        lines = (process / "status").read_text().splitlines()
    except OSError:  # it has ended since it was listed
        return {}
    return {key: value.strip() for key, _, value in (line.partition(":") for line in lines)}


def resident_mebibytes(server: Server) -> dict[str, float]:
    """Of the server and its workers, by process id."""
    own = str(server.process.pid)
    statuses = {process.name: status_of(process) for process in Path("/proc").glob("[0-9]*")}
    return {
        process: int(status["VmRSS"].split()[0]) / 1024
        for process, status in statuses.items()
        if own in (process, status.get("PPid"))
    }


def at_most(name: str, value: float, unit: str, limit: float) -> Row:
    return Row(name, value, unit, target=f"at most {limit}", met=value <= limit)


def measure_reloads(bench: Bench, device: str) -> None:
    versions = {amount: bench.program(f"reload/reload_{amount}.so") for amount in (1, 2)}

    def reload(server: Server, amount: int) -> float:
        shutil.copyfile(versions[amount], bench.folder / "incoming")
        (bench.folder / "incoming").replace(bench.folder / "shift.so")
        return milliseconds_of(server, job_for("shift.add", amount))

    with bench.serve(device, "--plugin-dir", bench.folder) as server:
        reload(server, 2)
        before = resident_mebibytes(server)
        reloads = [reload(server, 1 + index % 2) for index in range(RELOADS)]
        after = resident_mebibytes(server)
        if len(before) != 2 or before.keys() != after.keys():
            raise RuntimeError(f"expected a server and one lasting worker: {before}, {after}")
        warm = [milliseconds_of(server, job_for("shift.add", 2)) for _ in range(WARM_JOBS)]

    for name, times, limit in (("new file to result", reloads, 20), ("small warm job", warm, 1)):
        bench.add(at_most(f"{device}: {name}, median", statistics.median(times), "ms", limit))
        slow = statistics.quantiles(times, n=100)[-1]
        bench.add(Row(f"{device}: {name}, 99th percentile", slow, "ms"))
    growth = sum(after.values()) - sum(before.values())
    name = f"{device}: growth of server and worker over {RELOADS} verified reloads"
    bench.add(Row(name, growth, "MiB", target="under 10", met=growth < 10))


def measure_crashes(bench: Bench, device: str) -> None:
    fixtures = bench.build / "tests" / "commands" / "plugins" / "fixtures"
    sound = job_for("unruly.add", 1)
    recoveries = []
    with bench.serve(device, "--plugin-dir", fixtures) as server:
        server.run(sound)
        for op, cause in itertools.islice(itertools.cycle(MISHAPS.items()), CRASHES):
            timeout = HANG_SECONDS if cause == "timed out" else 60
            report = server.ask({"job": job_for(op, 1), "timeout": timeout})
            if report["exit_status"] != 4 or cause not in report["error"]["message"]:
                raise RuntimeError(f"{op} did not fail as it should: {report}")
            start = time.perf_counter()
            if server.ask({"job": sound})["status"] == "passed":
                recoveries.append(1e3 * (time.perf_counter() - start))

    name = f"{device}: crashes followed by a passing job"
    survived = len(recoveries)
    bench.add(Row(name, survived, "jobs", target=f"all {CRASHES}", met=survived == CRASHES))
    bench.add(Row(f"{device}: job after a crash, median", statistics.median(recoveries), "ms"))


def measure(bench: Bench) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for device in bench.devices:
        measure_reloads(bench, device)
        measure_crashes(bench, device)
