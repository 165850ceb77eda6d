"""The tuner's search on recorded spaces, beside random search, hill climbing and Kernel Tuner.

The T1 and T4 files are those in KERNDOCK_TEST_DATA/tuning. Kernel Tuner takes part if this Python
has it, with as many seeds as fit in KERNDOCK_PEER_SECONDS (60) for each figure.
"""

import gzip
import importlib.util
import json
import math
import os
import random
import statistics
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path

from harness import Bench, Row, medians, output_of, seconds_of

SEEDS = 100
BUDGETS = (100, 200)
TARGETS = {("convolution-a100", 100): 0.9, ("convolution-a100", 200): 1.0}
STRATEGIES = ("genetic_algorithm", "bayes_opt", "greedy_ils", "simulated_annealing", "pso")
PEER = Path(__file__).parent / "search" / "kernel_tuner_peer.py"

Configuration = tuple[int, ...]


class Record:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.name.split(".")[0]
        self.problem = path.with_name(self.name.split("-")[0] + ".t1.json")
        results = json.loads(gzip.decompress(path.read_bytes()))["results"]
        self.names = list(results[0]["configuration"])
        self.times = {
            self.key(result["configuration"]): result["measurements"][0]["value"]
            if result["invalidity"] == "correct"
            else math.inf
            for result in results
        }
        self.values = [sorted(set(column)) for column in zip(*self.times, strict=True)]

    def key(self, configuration: dict[str, int]) -> Configuration:
        return tuple(configuration[name] for name in self.names)

    def score(self, best_times: list[float]) -> float:
        optimum = min(self.times.values())
        return statistics.median(optimum / time for time in best_times)

    def neighbours(self, centre: Configuration) -> Iterator[Configuration]:
        for axis, values in enumerate(self.values):
            others = ((*centre[:axis], value, *centre[axis + 1 :]) for value in values)
            yield from (other for other in others if other in self.times and other != centre)


def ours(bench: Bench, record: Record, budget: int, seed: int) -> float:
    replay = ("--replay", record.path, "--budget", str(budget), "--seed", str(seed))
    result = json.loads(output_of(bench.kerndock, "tune", *replay, "--json"))
    if result["evaluated"] != budget or result["space"] != len(record.times):
        raise RuntimeError(f"the replay of {record.name} did not keep to its space and budget")
    return record.times[record.key(result["best"]["config"])]


def random_search(record: Record, budget: int, seed: int) -> float:
    return min(random.Random(seed).sample(list(record.times.values()), budget))


def hill_climbing(record: Record, budget: int, seed: int) -> float:
    """Moves to the first better neighbour, and starts anew where there is none."""
    draws = random.Random(seed)
    tried: dict[Configuration, float] = {}
    while len(tried) < budget:
        waiting, best = [draws.choice(list(record.times))], math.nan
        while waiting and len(tried) < budget:
            candidate = waiting.pop()
            tried[candidate] = record.times[candidate]
            if math.isnan(best) or tried[candidate] < best:
                waiting, best = list(record.neighbours(candidate)), tried[candidate]
                draws.shuffle(waiting)
    return min(tried.values())


def kernel_tuner(bench: Bench, record: Record, budget: int, strategy: str) -> list[float]:
    entries = {
        ",".join(map(str, key)): dict(zip(record.names, key, strict=True))
        | {"time": time if time < math.inf else "RuntimeFailedConfig"}
        for key, time in record.times.items()
    }
    cache = bench.folder / f"{record.name}-{budget}-{strategy}.json"
    header = {"device_name": record.name, "kernel_name": "kernel", "tune_params_keys": record.names}
    parameters = dict(zip(record.names, record.values, strict=True))
    cache.write_text(json.dumps(header | {"tune_params": parameters, "cache": entries}))
    limits = (str(budget), str(SEEDS), os.environ.get("KERNDOCK_PEER_SECONDS", "60"))
    output = output_of(
        "env", "OMP_NUM_THREADS=1", sys.executable, PEER, cache, record.problem, strategy, *limits
    )
    return json.loads(output.splitlines()[-1])


def compare(bench: Bench, record: Record, budget: int, pool: Executor) -> list[Row]:
    name = f"{record.name}, after {budget} evaluations"
    unit = "of the optimum"
    strategies = STRATEGIES if importlib.util.find_spec("kernel_tuner") else ()
    peers = pool.map(partial(kernel_tuner, bench, record, budget), strategies)
    score = record.score(list(pool.map(partial(ours, bench, record, budget), range(SEEDS))))
    by_chance, climbed = (
        record.score([peer(record, budget, seed) for seed in range(SEEDS)])
        for peer in (random_search, hill_climbing)
    )
    least = max(climbed, TARGETS.get((record.name, budget), 0))
    rows = [
        Row(name, score, unit, "hill climbing", climbed, f">= {least:.3f}", score >= least),
        Row(name, score, unit, "random search", by_chance),
    ]
    for strategy, times in zip(strategies, peers, strict=True):
        peer = f"Kernel Tuner's {strategy}, {len(times)} seeds"
        rows.append(Row(name, score, unit, peer, record.score(times)))
    return rows


def measure(bench: Bench) -> None:
    data = os.environ.get("KERNDOCK_TEST_DATA")
    if not data:
        print("search: skipped, as KERNDOCK_TEST_DATA is not set")
        return
    for problem in sorted(Path(data, "tuning").glob("*.t1.json")):
        count = (bench.kerndock, "tune", problem, "--count")
        (seconds,) = medians([lambda count=count: seconds_of(*count)], 5)
        bench.add(Row(f"counting {problem.name}", seconds, "s", target="< 1", met=seconds < 1))
    records = [Record(path) for path in sorted(Path(data, "tuning").glob("*.t4.json.gz"))]
    # Nothing here is timed, so it may share the cores.
    with ThreadPoolExecutor(os.cpu_count()) as pool, ThreadPoolExecutor() as cases:
        for rows in cases.map(lambda case: compare(bench, *case, pool), product(records, BUDGETS)):
            for row in rows:
                bench.add(row)
