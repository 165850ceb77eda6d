"""Prints, as JSON, the microseconds that each way to add 1,024 floats takes from Python."""

import json
import time
from importlib.util import find_spec

import cupy
import kerndock
import numpy as np
from harness import medians

SOURCE = """
extern "C" __global__ void add(const float* a, const float* b, float* out) {
  const int i = blockIdx.x * 256 + threadIdx.x;
  out[i] = a[i] + b[i];
}
"""
TVM_FFI_WRAPPER = """
void run(tvm::ffi::TensorView a, tvm::ffi::TensorView b, tvm::ffi::TensorView out) {
  const DLDevice device = a.device();
  auto stream = static_cast<cudaStream_t>(TVMFFIEnvGetStream(device.device_type, device.device_id));
  add<<<4, 256, 0, stream>>>(static_cast<float*>(a.data_ptr()), static_cast<float*>(b.data_ptr()),
                             static_cast<float*>(out.data_ptr()));
}
"""
A, B = np.random.default_rng(1).random((2, 1024), np.float32)


def timer(call, result=None, calls=2000):
    """Times `call` until the GPU has finished. Its sum is in `result`, or else returned."""

    def microseconds():
        start = time.perf_counter()
        for _ in range(calls):
            returned = call()
        cupy.cuda.runtime.deviceSynchronize()
        seconds = time.perf_counter() - start
        total = returned if result is None else result
        total = total if isinstance(total, np.ndarray) else cupy.from_dlpack(total).get()
        assert (total == A + B).all()
        return 1e6 * seconds / calls

    return microseconds


def prepared(add, a, b, out):
    call = add.prepare(a, b, out=out)
    return timer(lambda: call())  # every rival pays for one lambda


def with_cupy(host, add):
    a, b = cupy.array(A), cupy.array(B)
    outs = [cupy.zeros_like(a) for _ in range(4)]
    ours = host.compile(SOURCE).kernel("add")
    kernel, arguments = cupy.RawKernel(SOURCE, "add"), (a, b, outs[0])
    return {
        "CuPy RawKernel": timer(lambda: kernel((4,), (256,), arguments), outs[0]),
        "prepared call, CuPy arrays": prepared(add, a, b, outs[1]),
        "kernel from text, CuPy arrays": timer(
            lambda: ours(a, b, outs[3], grid=4, block=256), outs[3]
        ),
        "call, CuPy arrays": timer(lambda: add(a, b, out=outs[2])),
        "cupy.add": timer(lambda: cupy.add(a, b)),
        "call that makes its output, CuPy arrays": timer(lambda: add(a, b)),
        "CuPy with copies": timer(lambda: (cupy.array(A) + cupy.array(B)).get(), calls=200),
        "call, NumPy arrays": timer(lambda: add(A, B), calls=200),
    }


def with_tvm_ffi(a, b, out):
    import tvm_ffi.cpp

    add = tvm_ffi.cpp.load_inline("add", cuda_sources=SOURCE + TVM_FFI_WRAPPER, functions="run").run
    return {"tvm-ffi": timer(lambda: add(a, b, out), out)}


def with_torch(host, add):
    import kerndock.torch
    import torch

    operator = kerndock.torch.register(host.plugin("vector")).add
    a, b = torch.tensor(A, device="cuda"), torch.tensor(B, device="cuda")
    outs = [torch.zeros_like(a) for _ in range(4)]
    return (with_tvm_ffi(a, b, outs[3]) if find_spec("tvm_ffi") else {}) | {
        "torch.add with out": timer(lambda: torch.add(a, b, out=outs[0])),
        "prepared call, PyTorch tensors": prepared(add, a, b, outs[1]),
        "call, PyTorch tensors": timer(lambda: add(a, b, out=outs[2])),
        "torch.add": timer(lambda: torch.add(a, b)),
        "call that makes its output, PyTorch tensors": timer(lambda: add(a, b)),
        "operator in torch.ops": timer(lambda: operator(a, b)),
    }


with kerndock.Host("cuda:0") as host:
    op = host.op("vector.add")
    rivals = with_cupy(host, op) | (with_torch(host, op) if find_spec("torch") else {})
    buffers = [host.upload(each) for each in (A, B, 0 * A)]
    rivals["prepared call, buffers"] = prepared(op, *buffers)
    print(json.dumps(dict(zip(rivals, medians(list(rivals.values()), rounds=101), strict=True))))
