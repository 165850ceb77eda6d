"""The C API: a prepared call, and arrays in host memory."""

from harness import Bench, Row, output_of

TUTORIAL = "malloc, copy, launch, copy, free"


def measure(bench: Bench) -> None:
    if not bench.gpu:
        return
    program, plugin = map(bench.program, ("embedding/embedding_benchmark", "embedding/plain.so"))
    lines = output_of(program, plugin).splitlines()
    times = {name: (float(ours), float(peer)) for name, ours, peer in map(str.split, lines)}

    for op in ("vector.add", "plain.add"):
        ours, peer = times[op]
        name = f"a prepared call of {op} from C"
        bench.add(Row(name, ours, "us", "a direct <<<>>>", peer, "<= 1.10", ours <= 1.1 * peer))
    ours, peer = times["small"]
    name = "adding host arrays of 1,024 float32"
    bench.add(Row(name, ours, "us", TUTORIAL, peer, "<= 1", ours <= peer))
    ours, peer = (time / 1e3 for time in times["large"])
    name = "adding host arrays of 1 GiB"
    bench.add(Row(name, ours, "ms", TUTORIAL, peer, "<= 1/4", 4 * ours <= peer))
