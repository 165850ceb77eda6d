"""The plugins that wrap a library, beside the direct call. Needs a GPU."""

from harness import Bench, Row
from libraries.race import MASK, SQUARE, VALUES, start_race

LIMIT = 1.03

X = {"x": VALUES}
X_TO_OUT = {"x": "x", "out": "out"}
PAIRS = {"keys": "x", "values": "x", "out_keys": "out", "out_values": "second"}

# The op, its buffers, its arguments, and how many runs make a sample.
CASES = [
    ("reduce.sum", X, X_TO_OUT, 200),
    ("reduce.min", X, X_TO_OUT, 200),
    ("reduce.max", X, X_TO_OUT, 200),
    ("reduce.scan", X, X_TO_OUT, 100),
    ("reduce.histogram", X, {**X_TO_OUT, "bins": 256, "low": 0, "high": 1}, 200),
    ("reduce.select", {**X, "mask": MASK}, {**X_TO_OUT, "mask": "mask"}, 100),
    ("sort.keys", X, X_TO_OUT, 20),
    ("sort.pairs", X, PAIRS, 20),
    ("blas.gemm", {"x": SQUARE}, {"a": "x", "b": "x", "out": "out"}, 40),
]


def measure(bench: Bench) -> None:
    if not bench.gpu:
        return
    with start_race(bench) as race:
        for op, buffers, args, runs in CASES:
            plugin, name = op.split(".")
            ours, theirs = race.run(op, buffers, args, name, runs)
            size, peer = ("4096^3", "cuBLAS") if plugin == "blas" else ("2^28", "CUB")
            target = f"at most {LIMIT} times"
            met = ours <= LIMIT * theirs
            bench.add(Row(f"{op}, float32 {size}", ours, "ms", peer, theirs, target, met))
