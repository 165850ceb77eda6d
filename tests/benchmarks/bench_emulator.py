"""emu beside PoCL and a plain loop; the program prints its own table."""

import subprocess

from harness import Bench


def measure(bench: Bench) -> None:
    program = bench.program("emulator/emulator_benchmark")
    if program.exists():
        subprocess.run([program], check=True)
    else:
        print("emu against PoCL is left out: CMake found no OpenCL")
