import gc

import kerndock
import numpy as np
import pytest
from numpy.testing import assert_array_equal

GRID = np.arange(48, dtype=np.float32).reshape(6, 8)


def test_a_buffer_holds_what_was_uploaded(host):
    buffer = host.upload(GRID.T)
    assert (buffer.dtype, buffer.shape, buffer.size, buffer.nbytes) == ("float32", (8, 6), 48, 192)
    assert_array_equal(buffer.numpy(), GRID.T, strict=True)
    assert_array_equal(np.asarray(buffer), GRID.T, strict=True)
    assert_array_equal(np.from_dlpack(buffer, device="cpu"), GRID.T, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (10, 0)])
def test_a_buffer_may_be_empty_or_a_scalar(host, vector, shape):
    x = host.upload(np.ones(shape, "int32"))
    assert_array_equal(vector.add(x, x).numpy(), np.full(shape, 2, "int32"), strict=True)


def test_results_stay_on_the_device_if_any_argument_is_there(host, vector):
    result = vector.add(GRID, host.upload(GRID))
    assert isinstance(result, kerndock.Buffer)
    assert_array_equal(vector.add(result, result).numpy(), 4 * GRID)


def test_a_bounded_result_is_a_shorter_buffer(host):
    kept = host.op("reduce.select")(host.upload(GRID), GRID > 44)
    assert kept.numpy().tolist() == [45, 46, 47]


def test_a_slice_shares_its_buffers_memory_and_outlives_it(host, vector):
    buffer = host.upload(GRID)
    rows = buffer[1:-1][1:]
    vector.add_constant(rows, 100, out=rows)
    buffer[-1:].write(np.zeros((1, 8), "float32"))
    assert_array_equal(buffer.numpy(), np.vstack([GRID[:2], GRID[2:5] + 100, 0 * GRID[:1]]))
    assert buffer[9:].shape == buffer[4:2].shape == (0, 8)
    del buffer
    assert_array_equal(rows.numpy(), GRID[2:5] + 100)


@pytest.mark.parametrize("index", [0, slice(None, None, 2), (slice(None), 0)])
def test_any_other_index_is_refused(host, index):
    with pytest.raises(TypeError, match="adjacent rows"):
        host.upload(GRID)[index]


def test_a_copy_needs_the_same_dtype_and_shape_and_a_place_to_write(host):
    buffer = host.upload(GRID)
    with pytest.raises(kerndock.InputError, match=r"float32 \(6, 8\).*float64 \(6, 8\)"):
        buffer.write(GRID.astype("float64"))
    with pytest.raises(kerndock.InputError, match=r"\(8, 6\)"):
        buffer.numpy(np.empty((8, 6), "float32"))
    for out in (np.empty((8, 6), "float32").T, np.frombuffer(bytes(192), "float32").reshape(6, 8)):
        with pytest.raises(kerndock.InputError, match="writeable, dense"):
            buffer.numpy(out)
    with pytest.raises(kerndock.InputError, match="array of NumPy, and not list"):
        buffer.numpy([])


def test_a_dtype_has_numpys_spellings(host):
    dtypes = [np.int16, "f4", float, np.dtype(bool), "bfloat16"]
    names = ["int16", "float32", "float64", "bool", "bfloat16"]
    assert [host.empty(3, dtype).dtype for dtype in dtypes] == names
    with pytest.raises(kerndock.InputError, match="no dtype 'float31'"):
        host.empty(3, "float31")


@pytest.mark.parametrize("shape", [-1, (2, 1.5), (2**40, 2**40), (1,) * 33])
def test_an_impossible_shape_is_refused(host, shape):
    with pytest.raises(kerndock.InputError):
        host.empty(shape, "float32")


def test_a_buffer_too_large_for_the_device_is_a_device_error(host):
    with pytest.raises(kerndock.DeviceError, match="memory"):
        host.empty(2**50, "uint8")


def test_a_lent_buffer_lasts_as_long_as_its_capsule(device):
    class Lent:
        def __dlpack_device__(self):
            return place

        def __dlpack__(self, **_):
            return capsule

    with kerndock.Host(device) as host:
        buffer = host.upload(GRID)
        capsule, place = buffer.__dlpack__(), buffer.__dlpack_device__()
        del buffer
        gc.collect()
        successor = host.upload(0 * GRID)
        assert_array_equal(host.op("vector.add")(Lent(), successor).numpy(), GRID)


def test_work_on_several_streams_happens_in_the_order_of_the_calls(host, vector):
    first, second = host.stream(), host.stream()
    passes = 10**6 if host.device != "emu" else 100
    x = host.upload(np.full(256, 0.1, "float32"), stream=first)
    y = host.empty(256, "float32", stream=second)
    for _ in range(2):  # the first round loads the kernels, which waits for the device
        x.write(np.full(256, 0.1, "float32"))
        vector.iterate(x, 2, passes, out=x)  # slow, and settles at 1/2
        vector.add(x, x, out=y, stream=host.stream())
        assert y.numpy().tolist() == [1] * 256


def test_a_stream_is_an_address_or_has_one(host, vector):
    stream = host.stream()
    x = host.upload(GRID)
    stream.follow(None)
    result = vector.add(x, x, stream=stream.__cuda_stream__()[1])
    stream.synchronize()
    assert_array_equal(result.numpy(), 2 * GRID)
    with pytest.raises(TypeError, match="stream takes"):
        vector.add(x, x, stream="default")
