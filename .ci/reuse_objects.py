#!/usr/bin/env python3
"""A compiler launcher that copies each object which the build in $FINISHED_BUILD already has.

It copies an object only if that build made it with the same command, apart from where the two
source and build folders are, and if none of the files that it was made from has changed since. It
compiles any other. If the source folders differ, the caller sees to it that they hold the same.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path


def source_folder(build: Path) -> str:
    cache = (build / "CMakeCache.txt").read_text()
    return str(re.findall(r"^CMAKE_HOME_DIRECTORY:INTERNAL=(.*)$", cache, re.MULTILINE)[0])


def as_listed(command: list[str], finished: Path) -> list[str]:
    """The command as the finished build's compile_commands.json would have it."""
    start = command.index("-MD")  # and then -MT TARGET -MF FILE, which are not listed
    folders = {str(Path.cwd()): str(finished), source_folder(Path.cwd()): source_folder(finished)}
    pattern = re.compile("|".join(map(re.escape, folders)))
    words = command[:start] + command[start + 5 :]
    # A folder in a macro's value would end up in the object, so there it has to be the same.
    return [
        word if word.startswith("-D") else pattern.sub(lambda found: folders[found[0]], word)
        for word in words
    ]


def has_same_command(command: list[str], output: str, finished: Path) -> bool:
    wanted = as_listed(command, finished)
    entries = json.loads((finished / "compile_commands.json").read_text())
    return any(
        output in entry["command"] and shlex.split(entry["command"]) == wanted for entry in entries
    )


def unchanged_inputs(output: str, finished: Path) -> list[Path]:
    """The source and headers of a finished object, or nothing if one is newer than the object."""
    listing = subprocess.run(
        ["ninja", "-C", finished, "-t", "deps", output], capture_output=True, text=True, check=False
    )
    inputs = [finished / line[4:] for line in listing.stdout.splitlines() if line[:4] == "    "]
    made = (finished / output).stat().st_mtime_ns
    is_unchanged = all(file.exists() and file.stat().st_mtime_ns <= made for file in inputs)
    return inputs if is_unchanged else []


def copy_object(command: list[str], finished: Path) -> bool:
    """Does what the compiler would, if the finished build has the object."""
    output = command[command.index("-o") + 1]
    if not (finished / output).is_file() or not has_same_command(command, output, finished):
        return False
    inputs = unchanged_inputs(output, finished)
    if not inputs:
        return False
    shutil.copyfile(finished / output, output)
    escaped = (re.sub(r"([ #])", r"\\\1", str(file)).replace("$", "$$") for file in inputs)
    Path(command[command.index("-MF") + 1]).write_text(f"{output}: {' '.join(escaped)}\n")
    return True


def main() -> None:
    command = sys.argv[1:]
    finished = os.environ.get("FINISHED_BUILD")
    if not finished or not copy_object(command, Path(finished).resolve()):
        os.execvp(command[0], command)


if __name__ == "__main__":
    main()
