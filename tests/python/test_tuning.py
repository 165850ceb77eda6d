import json
import subprocess
import sys
from pathlib import Path

import kerndock
import numpy as np
import pytest
from numpy.testing import assert_array_equal

A = np.arange(64, dtype=np.float32).reshape(8, 8)


def test_a_tunable_is_listed_and_chosen_until_it_is_taken_back(host):
    multiply = host.op("matrix.multiply")
    assert "tiling (0, 1, 2, 3, 4, 5): 0 by size" in multiply.__doc__
    call = multiply.prepare(A, A, tunables={"tiling": 2})
    assert_array_equal(call(), A @ A)
    assert call.configuration == kerndock.Configuration({"tiling": 2}, stored=False)
    call.update(tunables=None)
    assert call.configuration.values == {"tiling": 0}


def test_a_wrong_tunable_is_refused_and_forgotten(host):
    multiply = host.op("matrix.multiply")
    for tunables in ({"tiling": 99}, {"tiling": 1.5}, {"tiling": 1, "tilling": 1}):
        with pytest.raises(kerndock.InputError, match="till?ing"):
            multiply(A, A, tunables=tunables)
    with pytest.raises(TypeError, match="dict"):
        multiply(A, A, tunables=2)
    assert_array_equal(multiply(A, A), A @ A)


def test_a_call_takes_the_stored_result_of_tuning_and_says_so(host, device):
    job = {
        "buffers": {"a": {"dtype": "float32", "values": A.tolist()}},
        "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
    }
    Path("job.json").write_text(json.dumps(job))
    command = [sys.executable, "-m", "kerndock", "tune", "job.json", "--json", "--device", device]
    vector, untuned = host.plugin("vector"), kerndock.Configuration({}, stored=False)
    assert vector.add.timed(A, A).configuration == untuned
    best = json.loads(subprocess.check_output(command))["best"]["config"]
    vector.reload()

    total, _, configuration = vector.add.timed(A, A)
    assert_array_equal(total, 2 * A)
    assert configuration == kerndock.Configuration(best, stored=True)
    assert vector.add.prepare(A, A, tuned=False).configuration == untuned
    assert vector.add.prepare(A[:4], A[:4]).configuration == configuration  # the nearest


def test_a_text_in_a_sweep_is_not_taken_apart_into_characters():
    job = {
        "vars": {"n": 1},
        "buffers": {"a": {"dtype": "float32", "shape": ["n"], "fill": "i + 1"}},
        "steps": [{"op": "vector.add", "args": {"a": "a", "b": "a", "out": "c"}}],
    }
    with kerndock.Host("emu") as host:
        assert len(host.tune(job, sweep={"n": "128"}, budget=2)["steps"]) == 1
