"""Lists, texts, enums, optional arguments, strided arrays and the 8-bit floats."""

import inspect

import kerndock
import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal

A, B = np.float32([1, 5, 9]), np.float32([3, 3, 3])
GRID = np.arange(24, dtype=np.float32).reshape(4, 6)


def test_lists_take_arrays_and_numbers(forms):
    assert_array_equal(forms.concat([A, B[:1], A[::-1]]), [1, 5, 9, 3, 9, 5, 1])
    assert_array_equal(forms.concat((B,)), B)
    assert_array_equal(forms.polynomial(A, [1, 0, 0.5]), 1 + A * A / 2)
    assert_array_equal(forms.polynomial(A, np.float64([2, 1])), A + 2)
    assert_array_equal(forms.polynomial(A), A)


def test_a_list_of_outputs_is_made_or_given(forms):
    parts, whole = [A[:1], B[:2]], np.float32([7, 8, 9])
    assert [each.tolist() for each in forms.concat_gradient(parts, whole)] == [[7], [8, 9]]
    given = [np.zeros(1, "f"), np.zeros(2, "f")]
    assert forms.concat_gradient(parts, whole, grad_parts=given)[1] is given[1]
    assert given[1].tolist() == [8, 9]


def test_optional_arguments_enums_and_texts(forms):
    assert_array_equal(forms.combine(A, B, "max")[0], [3, 5, 9])
    out, clipped = forms.combine(A, limit=6)
    assert (out.tolist(), clipped) == ([1, 5, 6], None)
    assert forms.combine(A, B, limit=8, clipped=True)[1].tolist() == [False, False, True]
    assert forms.spell("${x} é").tobytes().decode() == "${x} é"
    assert str(inspect.signature(forms.combine)).startswith("(a, b=None, mode='sum', limit=None, *")


@pytest.mark.parametrize(
    ("op", "args", "message"),
    [
        (
            "combine",
            (A, B, "mean"),
            'forms.combine takes one of "sum", "max" as "mode", not "mean"',
        ),
        ("combine", (A, B, "sum", "6"), 'forms.combine: "limit": it takes a real number, not str'),
        ("concat", (A,), '"parts": it takes a list, each item an array, not ndarray'),
        ("concat", ([A, None],), '"parts": it takes a list, each item an array, not None'),
        ("concat", ([A, np.int32([1])],), r'"parts\[1\]" is int32, but forms.concat needs float32'),
        ("spell", (3,), 'forms.spell takes a text as "word", not a number'),
    ],
)
def test_a_wrong_argument_names_the_op_the_argument_and_what_it_takes(forms, op, args, message):
    with pytest.raises((TypeError, kerndock.InputError), match=message):
        forms.ops[op](*args)


def test_on_emu_a_strided_op_sees_an_arrays_own_strides(probe_build):
    layout = kerndock.Host("emu").load(probe_build / "forms.so").layout
    assert layout(GRID.T[::-2])[1:].tolist() == [-2, 6]
    assert layout(np.broadcast_to(A, (2, 3)))[1:].tolist() == [0, 1]


def test_a_strided_output_is_written_back_by_any_op_and_by_a_prepared_call(forms, vector):
    memory = GRID.copy()
    forms.negate(GRID[:, :3].T, out=memory.T[::2])
    assert_array_equal(memory[:, ::2], -GRID[:, :3])
    call = vector.add_constant.prepare(memory[:, 1::2], 10, out=memory[:, 1::2])
    call()
    call()
    assert_array_equal(memory[:, 1::2], GRID[:, 1::2] + 20)
    assert_array_equal(memory[:, ::2], -GRID[:, :3])


@pytest.mark.parametrize("dtype", [ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2])
def test_the_device_and_the_host_treat_8_bit_floats_as_ml_dtypes_does(host, forms, dtype):
    every = np.arange(256, dtype=np.uint8).view(dtype)
    assert_array_equal(forms.widen(every), every.astype(np.float32))
    finite = np.unique(every.astype(np.float32)[np.isfinite(every.astype(np.float32))])
    values = np.concatenate([finite, (finite[1:] + finite[:-1]) / 2, finite * np.float32(1.07)])
    np.save("values.npy", values)
    job = {"buffers": {"x": {"file": "values.npy", "dtype": np.dtype(dtype).name}}, "steps": []}
    host.run(job | {"outputs": {"x": "x.bin"}})
    assert np.fromfile("x.bin", np.uint8).tolist() == values.astype(dtype).view(np.uint8).tolist()
    np.save("every.npy", every)
    job["buffers"]["x"]["file"] = "every.npy"
    host.run(job | {"outputs": {"x": "x.bin"}})
    assert np.fromfile("x.bin", np.uint8).tolist() == list(range(256))


def test_an_op_is_tuned_for_a_call_and_a_job_for_each_size(host, forms):
    x = np.arange(4096, dtype=np.float32)
    assert not forms.paired.timed(x, block=64).configuration.stored
    assert forms.paired.tune(x, block=64)["steps"][0]["best"]["config"] == {"pairs": 1}
    assert forms.paired.timed(x[:2000], block=64).configuration.values["pairs"] == 1
    assert_array_equal(forms.paired(x[:5], block=64), x[:5] ** 2)

    job = {
        "vars": {"n": 1},
        "buffers": {"x": {"dtype": "float32", "shape": ["n"], "fill": "i"}},
        "steps": [{"op": "forms.paired", "args": {"x": "x", "out": "y"}, "launch": {"block": 32}}],
    }
    steps = host.tune(job, sweep={"n": [4095, 4096]})["steps"]
    assert [step["best"]["config"]["pairs"] for step in steps] == [0, 1]
    with pytest.raises(kerndock.InputError, match="-1"):
        host.tune(job, set={"n": -1})
    with pytest.raises(kerndock.JobFailed, match="zero"):
        forms.paired.tune(0 * x, block=64)
