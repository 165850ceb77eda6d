import importlib.metadata
import json
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import kerndock
import numpy as np
import pytest

COMMAND = Path(sysconfig.get_path("scripts")) / "kerndock"
ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL)


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_the_package_the_library_and_the_command_have_one_version():
    assert kerndock.__version__ == importlib.metadata.version("kerndock")
    assert kerndock.__version__ in output_of(COMMAND, "--version")
    assert kerndock.__version__ in output_of(sys.executable, "-m", "kerndock", "--version")


def test_the_command_gives_its_exit_status():
    done = subprocess.run([COMMAND, "run", "--json", "missing.json"], stdout=subprocess.PIPE)
    assert (done.returncode, json.loads(done.stdout)["status"]) == (2, "error")


def test_the_command_becomes_the_packages_own_program():
    with subprocess.Popen(
        [COMMAND, "serve", "--device", "emu"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        server.stdin.write(b'{"job": {}}\n')
        server.stdin.flush()
        assert json.loads(server.stdout.readline())["status"] == "passed"
        assert Path(f"/proc/{server.pid}/exe").resolve().is_relative_to(kerndock.prefix)


def test_a_new_project_builds_against_the_package_and_loads(host):
    output_of(COMMAND, "new", "--c", "blend")
    output_of("cmake", "-S", "blend", "-B", "blend/build")
    output_of("cmake", "--build", "blend/build")
    assert host.run("blend/job.json")["status"] == "passed"
    assert host.load("blend/build/blend.so").scale(np.float32([1, 2]), 3).tolist() == [3, 6]


def test_it_needs_only_glibc_libstdcxx_and_zlib_of_the_system():
    files = [kerndock.prefix / "bin" / "kerndock", *kerndock.prefix.glob("_native*.so")]
    files.append(kerndock.prefix / "lib" / "kerndock" / "plugins" / "vector.so")
    found = re.findall(r"lib([\w+]+)\.so\S* => (.*)", output_of("ldd", *files))
    outside = {name for name, place in found if not place.startswith(str(kerndock.prefix))}
    assert {"c"} <= outside <= {"c", "m", "dl", "rt", "pthread", "gcc_s", "stdc++", "z"}


def test_it_carries_the_licence_texts_of_what_it_holds():
    texts = kerndock.prefix / "share" / "doc" / "kerndock" / "licenses"
    binaries = [kerndock.prefix / "bin" / "kerndock", kerndock.prefix / "lib" / "libkerndock.so.1"]
    output_of(ROOT / "tests" / "package" / "check_licenses.sh", texts, *binaries)
    for name, words in {
        "libjpeg-turbo": "Independent JPEG Group",
        "libpng": "PNG Reference Library",
        "nanobind": "Redistribution and use in source and binary forms",
        "robin-map": "Permission is hereby granted",
    }.items():
        assert words in (texts / f"{name}.txt").read_text()


def test_importing_it_imports_no_other_array_library():
    names = output_of(sys.executable, "-c", "import kerndock, sys; print(*sys.modules)").split()
    assert "numpy" in names
    assert not {"torch", "cupy", "jax"} & set(names)


@pytest.mark.parametrize("index", range(len(EXAMPLES)))
def test_each_example_in_the_guide_runs_after_the_first(index, request):
    for library in re.findall(r"import (torch|cupy)", EXAMPLES[index]):
        request.getfixturevalue("gpu")
        pytest.importorskip(library)
    assert "assert " in EXAMPLES[index]
    exec("\n".join(EXAMPLES[each] for each in sorted({0, index})), {})
