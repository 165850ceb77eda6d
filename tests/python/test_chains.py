import kerndock
import numpy as np
import pytest

X = np.arange(1001, dtype="float32")


def test_joined_calls_are_one_kernel_and_follow_updates(host, vector):
    x = host.upload(X)
    first = vector.add_constant.prepare(x, 1)
    second = vector.saxpy.prepare(2, first.outputs, x)
    first.outputs.write(np.zeros_like(X))
    chain = kerndock.join(first, second, temporaries=[first.outputs])
    assert chain.launches == 1
    assert chain.run() is second.outputs
    np.testing.assert_array_equal(second.outputs.numpy(), 3 * X + 2)
    assert not first.outputs.numpy().any()

    first.update(value=5)
    np.testing.assert_array_equal(chain().numpy(), 3 * X + 10)


def test_a_call_that_cannot_be_fused_runs_in_its_turn(host, vector):
    first = vector.add_constant.prepare(host.upload(X), 1)
    second = vector.add.prepare(first.outputs, first.outputs)
    total = host.plugin("reduce").sum.prepare(second.outputs)
    chain = kerndock.join(first, second, total, temporaries=[first.outputs, second.outputs])
    assert chain.launches == 2
    assert chain.run().numpy() == 1001 * 1002


def test_host_arrays_are_right_too(vector):
    first = vector.add_constant.prepare(X, 1)
    chain = kerndock.join(first, vector.add.prepare(first.outputs, X), temporaries=[first.outputs])
    np.testing.assert_array_equal(chain(), 2 * X + 1)


def test_an_item_of_a_written_list_may_be_a_temporary(host, vector):
    fill = host.compile("__global__ void fill(float** rows) { *rows[0] = 3; }").kernel("fill")
    row = host.empty(1, "float32")
    calls = fill.prepare([row], grid=1, block=1), vector.add.prepare(row, row)
    assert kerndock.join(*calls, temporaries=[row]).run().numpy() == 6


def test_join_refuses_what_is_no_prepared_call_or_no_output(vector):
    call = vector.add_constant.prepare(X, 1)
    with pytest.raises(TypeError, match=r"calls from Op\.prepare"):
        kerndock.join(call, vector.add)
    with pytest.raises(kerndock.InputError, match="at least one call"):
        kerndock.join()
    with pytest.raises(kerndock.InputError, match="one of the calls writes"):
        kerndock.join(call, temporaries=[X])


def test_a_job_is_fused_as_asked(host):
    step = {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}}
    job = {"buffers": {"x": {"shape": [4]}}, "steps": [step, step]}
    assert "fused" not in host.run(job)["steps"][0]
    assert host.run(job, fuse="always")["steps"][0]["fused"]
    with pytest.raises(kerndock.InputError, match="fuse takes"):
        host.run(job, fuse=True)
