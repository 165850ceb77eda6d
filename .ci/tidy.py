"""Runs clang-tidy on C, C++ and CUDA files, on every core.

Headers are checked as parts of the files that include them. CUDACXX must be the path of nvcc.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# For files that the build does not compile, such as templates and modules.
DEFAULT_FLAGS = [f"-I{ROOT / folder}" for folder in ("sdk/include", "host", "tests")]

# This module needs what its job defines. It cannot change, since a stored digest covers its text.
KEPT_MODULE = ROOT / "tests/compatibility/v1_sources"
KEPT_MODULE_FLAGS = [f"-I{KEPT_MODULE}/include", "-DEXTRA=0", "-DWAITS=1"]

# The files in a folder named "windows" are read as MinGW would read them.
MINGW = Path("/usr/lib/gcc/x86_64-w64-mingw32")
WINDOWS_FLAGS = [
    *DEFAULT_FLAGS,
    f"-I{ROOT}/host/api/include",
    f"-I{ROOT}/tests/commands/plugins/fixtures",
    "--target=x86_64-w64-mingw32",
    "-D_WIN32_WINNT=0x0A00",
    "-DWIN32_LEAN_AND_MEAN",
    *(f"-cxx-isystem{folder}" for folder in MINGW.glob("*-posix/include/c++")),
    *(f"-cxx-isystem{folder}" for folder in MINGW.glob("*-posix/include/c++/x86_64-*")),
    "-idirafter/usr/include",
]


def preprocessor_flags(command: str) -> list[str]:
    """The part of a compiler's command that clang needs; it would refuse much of nvcc's.

    The precompiled header is left out, so that a file which depends on it fails.
    """
    flags = []
    words = iter(shlex.split(command))
    for word in words:
        if word == "-isystem":
            flags += [word, next(words)]
        elif word.startswith("-isystem="):
            flags += word.split("=", 1)
        elif word == "-rdc=true":
            flags.append("-fgpu-rdc")
        elif word.startswith(("-I", "-D", "-U", "-m")):
            flags.append(word)
    return flags


def sources_in(batch: Path) -> set[Path]:
    """The files that one batch of a unity build includes."""
    return {Path(name).resolve() for name in re.findall(r'#include "(.*)"', batch.read_text())}


def in_batches(files: set[Path], batches: dict[Path, set[Path]]) -> list[Path]:
    """Puts each batch in the place of its files, if all are wanted, so that they share headers."""
    whole = [batch for batch, sources in batches.items() if sources <= files]
    return whole + sorted(files.difference(*(batches[batch] for batch in whole)))


def language_flags() -> dict[str, list[str]]:
    """By suffix."""
    toolkit = Path(os.environ["CUDACXX"]).resolve().parent.parent
    cuda = ["-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}"]
    cuda += ["-Wno-unknown-cuda-version", "-isystem", f"{toolkit}/include/cccl"]
    cpp = ["-std=c++20"]
    return {".c": ["-std=c11"], ".cpp": cpp, ".cxx": cpp, ".cu": [*cpp, *cuda]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clang_tidy")
    parser.add_argument("build", type=Path, help="a configured build folder")
    parser.add_argument("files", type=Path, nargs="+")
    arguments = parser.parse_args()

    database = json.loads((arguments.build / "compile_commands.json").read_text())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    batches = {file: sources_in(file) for file in commands if file.parent.name == "Unity"}
    commands |= {source: commands[batch] for batch in batches for source in batches[batch]}
    languages = language_flags()
    os.environ["GLIBC_TUNABLES"] = "glibc.malloc.hugetlb=1"  # Huge pages spare clang a sixth.

    def check(file: Path) -> bool:
        command = commands.get(file)
        flags = preprocessor_flags(command) if command else DEFAULT_FLAGS
        if file.parent == KEPT_MODULE:
            flags = KEPT_MODULE_FLAGS
        if "windows" in file.parts[-3:]:
            flags = WINDOWS_FLAGS
        result = subprocess.run(
            [
                arguments.clang_tidy,
                "--quiet",
                f"--config-file={ROOT / '.clang-tidy'}",
                file,
                "--",
                *languages[file.suffix],
                *flags,
            ],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            check=False,
        )
        if result.returncode != 0:
            print(f"{file}:\n{result.stdout}", flush=True)
        return result.returncode == 0

    files = in_batches(
        {file.resolve() for file in arguments.files if file.suffix in languages}, batches
    )
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(check, files))
    print(f"clang-tidy: {clean} of {len(files)} files and batches are clean")
    return 0 if clean == len(files) else 1


if __name__ == "__main__":
    sys.exit(main())
