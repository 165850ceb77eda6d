"""Many small files through --each, beside a Python loop. Needs a GPU."""

import shutil
import sys
from pathlib import Path

from bench_jobs import PEERS
from harness import Bench, Row, output_of, seconds_of

CONFIGS = Path(__file__).parents[2] / "configs"


def measure(bench: Bench) -> None:
    if not bench.gpu:
        return
    pictures, ours, theirs = (bench.folder / name for name in ("pictures", "ours", "theirs"))
    pictures.mkdir()
    theirs.mkdir()
    for number in range(1000):
        shutil.copy(CONFIGS / "picture.png", pictures / f"{number}.png")
    job = {
        "buffers": {"x": {"file": "${picture}"}},
        "steps": [{"op": "image.blur", "args": {"x": "x", "sigma": 2, "out": "y"}}],
        "outputs": {"y": "ours/${picture_stem}.png"},
    }
    blur = (bench.kerndock, "run", "--device", "cuda", bench.write_job("blur.json", job))
    seconds = seconds_of(*blur, "--each", f"picture={pictures}/*.png")
    peer = seconds_of(sys.executable, PEERS / "cupy_blur.py", pictures, theirs)
    same = {
        "buffers": {"x": {"file": str(ours / "999.png"), "dtype": "float32"}},
        "checks": [{"buffer": "x", "file": str(theirs / "999.png"), "atol": 1}],
    }
    output_of(bench.kerndock, "run", "--device", "emu", bench.write_job("same.json", same))
    name = "blurring 1,000 PNG pictures of 512 x 320"
    bench.add(Row(name, seconds, "s", "Pillow and CuPy", peer, "<= 1/5", 5 * seconds <= peer))
