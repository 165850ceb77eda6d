"""Runs the benchmarks: each bench_NAME.py beside this file has measure(bench)."""

import argparse
import dataclasses
import importlib
import json
import os
import sys
import tempfile
import time
import traceback
from pathlib import Path

from harness import Bench, output_of

HERE = Path(__file__).resolve().parent


def main() -> None:
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(known)}")
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build" / "release")
    parser.add_argument("--folder", default="/dev/shm", help="for large files; best in memory")
    parser.add_argument("--json", type=Path, help="also write the results here")
    options = parser.parse_args()
    if unknown := set(options.names) - set(known):
        parser.error(f"no benchmark is named {', '.join(unknown)}")

    build = options.build.resolve()
    listing = json.loads(output_of(build / "bin" / "kerndock", "devices", "--json"))
    chosen = next(device for device in listing["devices"] if device["id"] == listing["auto"])
    gpu = None if chosen["id"] == "emu" else chosen["name"]
    print(f"{gpu or 'No GPU'}, {os.cpu_count()} CPU cores", flush=True)

    rows, broken = [], []
    for name in options.names or known:
        start = time.perf_counter()
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            bench = Bench(build, Path(folder), gpu)
            try:
                importlib.import_module(f"bench_{name}").measure(bench)
            except Exception:  # the others are still worth their time
                traceback.print_exc()
                broken.append(name)
            rows += bench.rows
        print(f"-- {name} took {time.perf_counter() - start:.0f} s", flush=True)
    if options.json:
        results = {"gpu": gpu, "rows": [dataclasses.asdict(row) for row in rows]}
        options.json.write_text(json.dumps(results, indent=1))
    if broken:
        sys.exit(f"these benchmarks broke off: {', '.join(broken)}")


if __name__ == "__main__":
    main()
