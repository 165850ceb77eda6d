"""Ops on PyTorch's tensors: called directly, and as operators. Its own functions are the oracle."""

import copy
import itertools
import pickle
import subprocess
import sys
from pathlib import Path

import kerndock
import pytest

torch = pytest.importorskip("torch")

import kerndock.torch  # noqa: E402
from torch.autograd import forward_ad  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.testing import assert_close  # noqa: E402


@pytest.fixture
def random(device):
    """Makes tensors on the GPU for a GPU, and on the CPU for emu."""
    torch.manual_seed(0)
    torch.compiler.reset()
    place = "cpu" if device == "emu" else device
    return lambda *shape, **options: torch.randn(*shape, device=place, **options)


@pytest.fixture
def nn(host):
    return kerndock.torch.register(host.plugin("nn"))


@pytest.fixture
def ops(forms):
    return kerndock.torch.register(forms)


def softmax(x, mask, scale):
    return torch.softmax((x * scale).masked_fill(~mask, -torch.inf), -1).nan_to_num()


@pytest.mark.parametrize("way", ["first call", "later call", "prepared", "timed", "kernel"])
def test_a_write_bumps_the_version_so_that_backward_raises(host, vector, random, way):
    a, b = random(4, requires_grad=True), random(4)
    if way == "later call":
        vector.add_constant(b, 1.0, out=b)
    call = vector.add_constant.prepare(b, 100.0, out=b)
    loss = (a * b).sum()
    if way == "kernel":
        host.compile("__global__ void k(float* x) { *x = 1; }").kernel("k")(b, grid=1, block=1)
    elif way == "prepared":
        call()
    else:
        (vector.add_constant.timed if way == "timed" else vector.add_constant)(b, 100.0, out=b)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_later_calls_agree_with_the_first_in_every_form(vector, forms, random):
    x, y = random(3, 5), random(3, 5)
    for _ in range(2):
        version = x._version
        assert_close(vector.saxpy(2, x, y=y), 2 * x + y)
        assert_close(vector.add(x.T, y.T, block=(32, 2)), (x + y).T)
        assert_close(vector.add(x, torch._neg_view(y)), x - y)
        assert_close(forms.combine(x, y, "max", limit=0.5)[0], torch.maximum(x, y).clamp(max=0.5))
        assert forms.combine(x)[1] is None
        assert_close(forms.sample(x.flatten(), 4), x.flatten()[::4])
        out = torch.zeros_like(x.T.contiguous()).T
        assert vector.add(x, y, out=out) is out
        assert_close(out, x + y)
        assert x._version == version
        with torch.inference_mode():
            assert_close(vector.add(x.clone(), y, out=x.clone()), x + y)
        with pytest.raises(kerndock.InputError, match="kerndock.torch.register"):
            vector.add(x, y.clone().requires_grad_())
        with pytest.raises(kerndock.InputError, match="float64"):
            vector.add(x, y.double())
        with pytest.raises(TypeError, match="multiple values"):
            vector.add(x, y, a=x)


def test_later_calls_run_no_python_code(vector, random, monkeypatch):
    x, out = random(4), random(4)
    vector.add(x, x)
    call = vector.add.prepare(x, x)
    for kind in (kerndock.Op, kerndock.Call):
        monkeypatch.setattr(kind, "_call", None)
    assert_close(vector.add(x, x, out=out), 2 * x)
    assert_close(call(), 2 * x)


def test_a_lazy_sign_counts_in_later_calls_too(host, random):
    source = "__global__ void k(const float2* x, float2* out) { *out = *x; }"
    kernel = host.compile(source).kernel("k")
    x, out = (random(1, dtype=torch.complex64) for _ in range(2))
    for view in (x, x, x.conj(), x.conj()):
        kernel(view, out, grid=1, block=1)
        assert_close(out, view.resolve_conj())


def test_tracers_see_a_direct_call(vector, random):
    def double(x):
        return vector.add(x, x)

    def into(x):
        return vector.add(x, x, out=torch.empty_like(x))

    class Module(torch.nn.Module):
        def forward(self, x):
            return double(x)

    x = random(100)
    for function in (double, into, double):
        function(x)
        for options in ({}, {"tracing_mode": "symbolic"}, {"pre_dispatch": True}):
            assert_close(make_fx(function, **options)(x)(5 * x), 10 * x)
        assert_close(torch.jit.trace(function, x, check_trace=False)(5 * x), 10 * x)
        assert_close(torch.compile(function, backend="aot_eager")(5 * x), 10 * x)
    assert_close(torch.export.export(Module(), (x,)).module()(5 * x), 10 * x)


def test_what_a_tracer_cannot_see_is_refused(host, vector, random):
    x = random(4)
    call = vector.add.prepare(x, x)
    kernel = host.compile("__global__ void k(float* x) { *x = 1; }").kernel("k")
    kernel(x, grid=1, block=1)
    for function in (lambda x: call() + x, lambda x: kernel(x, grid=1, block=1) or x):
        with pytest.raises(kerndock.InputError, match="tracing"):
            make_fx(function)(x)
        with pytest.raises(kerndock.InputError, match="tracing"):
            torch.jit.trace(function, x)


def test_forward_mode_is_refused_and_not_dropped(vector, random):
    x, refusals = random(4), (kerndock.InputError, NotImplementedError)
    vector.add(x, x)
    for add in (vector.add, kerndock.torch.register(vector).add):
        with pytest.raises(refusals, match="forward-mode"), forward_ad.dual_level():
            add(forward_ad.make_dual(x, x), x)
        with pytest.raises(refusals, match="forward-mode"):
            torch.func.jvp(lambda x, add=add: add(x, x), (x,), (x,))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("columns", [64, 1031])
def test_the_layers_and_their_gradients_match_pytorchs(nn, random, dtype, columns):
    x = random(2, 3, columns + 8, dtype=dtype)[..., 8:].requires_grad_()
    weight, weights = random(columns, dtype=dtype, requires_grad=True), random(2, 3, columns)
    mask = random(2, 1, columns) > 0
    mask[1] = False
    wide_x, wide_weight = (each.detach().double().requires_grad_() for each in (x, weight))
    results = nn.rmsnorm(x, weight, 1e-3), nn.masked_softmax(x, mask, 0.5)
    normed = torch.nn.functional.rms_norm(wide_x, [columns], wide_weight, 1e-3)
    expected = normed, softmax(wide_x, mask, 0.5)
    assert_close(results, tuple(each.to(dtype) for each in expected))
    weights = weights.to(dtype)
    results[0].backward(weights)
    normed.backward(weights.double())
    assert_close((x.grad, weight.grad), (wide_x.grad.to(dtype), wide_weight.grad.to(dtype)))
    (got,) = torch.autograd.grad(results[1][0], x, weights[0])
    (wanted,) = torch.autograd.grad(softmax(wide_x[0], mask[0], 0.5), wide_x, weights[0].double())
    assert_close(got, wanted.to(dtype), atol=1e-5 if dtype == torch.float32 else 1e-3, rtol=0.02)


def test_operators_pass_gradcheck(nn, vector, random):
    x, y, weight = (random(*shape, dtype=torch.float64) for shape in [(3, 5), (3, 5), (5,)])
    mask, ops = y > -0.5, kerndock.torch.register(vector)
    for each in (x, y, weight):
        each.requires_grad_()
    for function, args in [
        (nn.rmsnorm, (x, weight)),
        (nn.rmsnorm, (x,)),
        (nn.rmsnorm, (x.detach(), weight)),
        (nn.masked_softmax, (x, mask, 0.5)),
        (ops.add, (x, y)),
        (ops.add_constant, (x, 2.5)),
        (ops.saxpy, (3.0, x, y)),
    ]:
        assert torch.autograd.gradcheck(function, args)


def test_operators_pass_opcheck(host, nn, ops, vector, random):
    x, row = random(3, 8, requires_grad=True), random(8, requires_grad=True)
    plain = row.detach()
    for operator, args, kwargs in [
        (nn.rmsnorm, (x, row), {}),
        (nn.masked_softmax, (x, plain > 0), {"scale": 0.5}),
        (kerndock.torch.register(vector).saxpy, (2.0, x, x), {}),
        (ops.concat, ([row, random(3, requires_grad=True)],), {}),
        (ops.combine, (plain, None, "max"), {"limit": 0.5, "clipped": True}),
        (ops.polynomial, (plain, [1.0, 2.0]), {}),
        (ops.increment, (plain.clone(),), {}),
        (kerndock.torch.register(host.plugin("reduce")).select, (plain, plain > 0), {}),
    ]:
        assert set(torch.library.opcheck(operator, args, kwargs).values()) == {"SUCCESS"}


def test_what_has_no_gradient_raises(ops, nn, random):
    x = random(4, requires_grad=True)
    with pytest.raises(RuntimeError, match="forms.negate has no gradient"):
        ops.negate(x).sum().backward()
    with pytest.raises(RuntimeError, match='changes "x" in place'):
        ops.increment(x * 1)
    (slope,) = torch.autograd.grad(ops.square(x).sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="square_gradient has no gradient"):
        slope.sum().backward()


def test_one_compiled_graph_serves_every_size_and_trains(nn, ops, random):
    def model(x, weight, functions):
        rmsnorm, concat, sample = functions
        y = rmsnorm(x * 2, weight)
        return concat([y.flatten(), weight]) + 1, sample(y.detach()[0], 3) * 2

    ours = nn.rmsnorm, ops.concat, ops.sample
    theirs = (
        lambda x, weight: torch.nn.functional.rms_norm(x, weight.shape, weight, 1e-6),
        torch.cat,
        lambda x, step: x[::step],
    )
    compiled = torch.compile(lambda x, weight: model(x, weight, ours), fullgraph=True, dynamic=True)
    with torch._dynamo.config.patch(error_on_recompile=True):
        for rows, columns in [(3, 16), (7, 41), (2, 300)]:
            x, weight = (
                random(rows, columns, requires_grad=True),
                random(columns, requires_grad=True),
            )
            got, wanted = compiled(x, weight), model(x, weight, theirs)
            assert_close(got, wanted)
            gradients = [torch.autograd.grad(each[0].sum(), (x, weight)) for each in (got, wanted)]
            assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_the_guides_example_runs():
    guide = (Path(__file__).parents[2] / "docs" / "pytorch.md").read_text()
    example = guide.partition("```python\n")[2].partition("```")[0]
    assert "assert " in example
    exec(example, {})


def test_a_compiled_function_keeps_a_mutation(ops, random):
    def bump(x):
        ops.increment(x[1:])
        return x * 2

    x = random(9)
    expected = torch.cat([x[:1], x[1:] + 1])
    assert_close(torch.compile(bump, fullgraph=True, backend="aot_eager")(x), 2 * expected)
    assert_close(x, expected)


class Norm(torch.nn.Module):
    def __init__(self, ops, weight):
        super().__init__()
        self.ops, self.softmax = ops, ops.masked_softmax
        self.weight = torch.nn.Parameter(weight)

    def forward(self, x):
        return self.softmax(self.ops.rmsnorm(x, self.weight))


def test_a_module_survives_a_deep_copy_and_a_pickle_into_another_process(nn, random, tmp_path):
    module, x = Norm(nn, random(8)), random(2, 8)
    for twin in (copy.deepcopy(module), pickle.loads(pickle.dumps(module))):
        assert_close(twin(x), module(x))
    torch.save((nn, nn.rmsnorm.default, x, nn.rmsnorm(x)), tmp_path / "saved.pt")
    script = """import torch
ops, overload, x, y = torch.load("saved.pt", weights_only=False)
torch.testing.assert_close((ops.rmsnorm(x), overload(x)), (y, y))"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_operators_replay_in_cuda_graphs(gpu):
    nn = kerndock.torch.register(kerndock.Host("cuda:0").plugin("nn"))
    x, weight = torch.randn(64, 512, device="cuda"), torch.randn(512, device="cuda")

    def model(x):
        return nn.masked_softmax_gradient(x.T, nn.masked_softmax(nn.rmsnorm(x, weight).T))

    model(x)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        y = model(x)
    compiled = torch.compile(model, fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x.normal_()
        graph.replay()
        assert_close(y, model(x))
        assert_close(compiled(x), y)


@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_host_that_sanitizes_takes_arrays_from_a_gpu(gpu, library):
    module, add = pytest.importorskip(library), kerndock.Host(sanitize=True).op("vector.add")
    x = module.ones(8, **({"device": "cuda"} if library == "torch" else {}))
    call = add.prepare(x[::2], x[1::2], out=x[::2])
    for _ in range(2):
        assert str(add(x, x).device) == str(x.device)
        call()
    assert x.tolist() == [3, 1] * 4


def test_each_call_of_a_series_sees_what_has_changed_since_the_last(vector, random):
    x, out = random(4, 4), random(4, 4)
    inputs = [x, x, x.T, x[:2], x[2:], x.view(16), x.double(), x, x.to(torch.complex64).conj().imag]
    for each, constant in itertools.product(inputs, (1, 1, 2.5)):
        assert torch.equal(vector.add_constant(each, constant), each + constant)
    for given in (out, None, out.view(4, 1, 4), None, None):
        result = vector.add_constant(x, 1, out=given)
        assert result.shape == (x if given is None else given).shape
        assert torch.equal(result.view(4, 4), x + 1)
    with pytest.raises(kerndock.InputError):
        vector.add_constant(x[:1], 1, out=out)
    assert torch.equal(vector.add_constant(x[:1], 1), x[:1] + 1)
