"""Right results past 2^32 elements: whole, shared and streamed. Needs a GPU."""

from harness import Bench, Row, seconds_of


def measure(bench: Bench) -> None:
    if not bench.gpu:
        return
    job = {
        "buffers": {"a": {"dtype": "uint8", "shape": [2**32 + 17], "fill": "i % 101"}},
        "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
        "checks": [{"buffer": "c", "equals": "i % 101 * 2"}],
    }
    run = (bench.kerndock, "run", bench.write_job("long.json", job), "--device")
    for way in (["cuda"], ["cuda:0,cuda:0"], ["cuda", "--memory-limit", "1GiB"]):
        name = f"2^32+17 elements filled, added and found right, on {' '.join(way)}"
        bench.add(Row(name, seconds_of(*run, *way), "s"))
