import json
import shutil
from pathlib import Path

import kerndock
import numpy as np
import pytest

JOB = {
    "vars": {"n": 4, "want": 3},
    "buffers": {"x": {"dtype": "int32", "shape": ["n"], "fill": 1}},
    "steps": [{"op": "vector.add_constant", "args": {"x": "x", "value": 2, "out": "y"}}],
    "checks": [{"buffer": "y", "equals": "want"}],
}

TELL_ARCHITECTURE = """
__global__ void tell(int* out) {
#ifdef __CUDA_ARCH__
  *out = __CUDA_ARCH__;
#endif
}
"""


def edition(op):
    return op(np.zeros(1, "int64")).item()


def job_that_expects(architecture):
    Path("tell.cu").write_text(TELL_ARCHITECTURE)
    step = {"module": "tell.cu", "kernel": "tell", "args": ["x"], "launch": {"grid": 1, "block": 1}}
    return {
        "buffers": {"x": {"dtype": "int32", "shape": [1]}},
        "steps": [step],
        "checks": [{"buffer": "x", "equals": architecture}],
    }


def test_a_host_names_its_device_as_the_list_of_devices_does(host, device):
    assert host.device == device
    assert host.device_info["name"] in [each["name"] for each in kerndock.devices()]


def test_a_device_that_does_not_exist_is_an_exception():
    with pytest.raises(kerndock.DeviceError):
        kerndock.Host("cuda:99")
    with pytest.raises(kerndock.InputError, match="tpu"):
        kerndock.Host("tpu")


@pytest.mark.parametrize(
    ("options", "presented"),
    [({"arch": "sm_80"}, 800), ({"arch": "sm_90"}, 900), ({"device": "emu:sm_90"}, 900)],
)
def test_emu_presents_the_chosen_architecture_to_calls_and_to_the_command(options, presented):
    out = np.zeros(1, "int32")
    with kerndock.Host(**options) as host:
        host.compile(TELL_ARCHITECTURE).kernel("tell")(out, grid=1, block=1)
        assert (host.device, out.item()) == ("emu", presented)
        assert host.explain(job_that_expects(presented), "x[0]")["status"] == "passed"


def test_emu_presents_the_chosen_architecture_to_jobs():
    with kerndock.Host(arch="sm_90") as host:
        assert host.run(job_that_expects(900))["status"] == "passed"


def test_an_architecture_must_be_known_and_is_only_for_emu():
    with pytest.raises(kerndock.InputError, match="sm_70.*sm_90"):
        kerndock.Host(arch="sm_70")
    with pytest.raises(kerndock.InputError, match="only emu"):
        kerndock.Host("cuda", arch="sm_90")


def test_the_bundled_plugins_are_found_in_the_package(host, vector):
    assert {"image", "matrix", "reduce", "sort", "stencil", "vector"} <= set(host.plugins())
    assert vector.file.is_relative_to(kerndock.prefix)
    assert host.op("vector.add") is vector.add is vector.ops["add"]


def test_an_unknown_name_is_an_exception_that_helps(host, vector):
    with pytest.raises(kerndock.PluginError, match="vectr.*vector"):
        host.plugin("vectr")
    with pytest.raises(AttributeError, match='no op "ad", only add, '):
        vector.ad()
    with pytest.raises(kerndock.InputError, match='no op "ad", only add, '):
        host.op("vector.ad")
    with pytest.raises(kerndock.InputError, match="PLUGIN.OP"):
        host.op("add")
    with pytest.raises(kerndock.InputError, match="zero character"):
        host.plugin("vector\0x")


def test_plugin_dirs_are_searched_wherever_the_process_goes(probe_file, monkeypatch):
    Path("grüße 世界").mkdir()
    shutil.move(probe_file, "grüße 世界")
    with kerndock.Host("emu", plugin_dirs="grüße 世界") as host:
        monkeypatch.chdir(kerndock.prefix)
        assert edition(host.op("probe.edition")) == 1


def test_a_reload_changes_the_ops_but_not_a_prepared_call(probe, probe_file, probe_build):
    op = probe.edition
    call = op.prepare(np.zeros(1, "int64"))
    assert (edition(op), edition(probe.old)) == (1, 1)
    shutil.copy(probe_build / "probe_2.so", probe_file)
    probe.reload()
    assert (edition(op), edition(probe.new), call().item()) == (2, 2, 1)
    assert probe.version == "2.0.0"
    assert not hasattr(probe, "old")


def test_loading_another_file_replaces_the_plugin_of_its_name(host, probe, probe_build):
    Path("other").mkdir()
    assert edition(probe.edition) == 1
    assert host.load(shutil.copy(probe_build / "probe_2.so", "other/probe.so")) is probe
    assert edition(probe.edition) == 2


def test_a_broken_file_leaves_the_last_good_version(probe, probe_file):
    probe_file.write_bytes(probe_file.read_bytes()[:1000])
    with pytest.raises(kerndock.PluginError, match="probe.so"):
        probe.reload()
    assert edition(probe.edition) == 1


def test_a_closed_host_refuses_work_but_its_buffers_and_calls_live_on(device):
    with kerndock.Host(device) as host:
        add, x = host.op("vector.add"), host.upload([1, 2])
        call = add.prepare(x, add(x, x))
    host.close()
    for use in (host.plugins, lambda: host.plugin("vector"), lambda: add(x, x)):
        with pytest.raises(kerndock.InputError, match="closed"):
            use()
    assert call().numpy().tolist() == [3, 6]


def test_a_job_is_a_dict_a_file_or_text(host, device):
    Path("job.json").write_text(json.dumps(JOB))
    for report in (host.run(JOB), host.run(Path("job.json")), host.run(text=json.dumps(JOB))):
        assert (report["status"], report["devices"]) == ("passed", [device])
        assert report["checks"][0]["elements"] == 4


def test_a_job_may_hold_infinities_and_nan(host):
    values = [np.inf, -np.inf, np.nan, 0.1]
    host.run({"buffers": {"x": {"dtype": "float64", "values": values}}, "outputs": {"x": "x.npy"}})
    np.testing.assert_array_equal(np.load("x.npy"), values)


def test_a_job_takes_settings_paths_and_arrays(host):
    job = {
        "vars": {"scale": 1, "twice": 0, "name": {"text": "none"}},
        "buffers": {
            "x": {"dtype": "float64", "values": np.arange(3)},
            "y": {"dtype": "float64", "shape": [np.int64(1)], "fill": "scale * (1 + twice)"},
        },
        "outputs": {"x": Path("x.npy"), "y": "${name}.npy"},
    }
    settings = {"scale": np.float32(0.25), "twice": True, "name": Path("y").absolute()}
    host.run(job, set=settings, folder="results")
    assert np.load("results/x.npy").tolist() == [0, 1, 2]
    assert np.load("y.npy").tolist() == [0.5]


def test_a_failed_check_raises_with_the_report_unless_told_otherwise(host):
    with pytest.raises(kerndock.JobFailed) as failure:
        host.run(JOB, set={"want": 4})
    assert failure.value.report["checks"][0]["mismatches"] == 4
    assert host.run(JOB, set={"want": 4}, check=False)["status"] == "failed"


def test_an_unverified_job_raises_with_the_report_unless_told_otherwise():
    if not list(kerndock.prefix.rglob("blas.so")):
        pytest.skip("this build has no op that needs a GPU")
    job = {
        "buffers": {"a": {"values": [[3]]}},
        "steps": [{"op": "blas.gemm", "args": {"a": "a", "b": "a", "out": "c"}}],
        "checks": [{"buffer": "c", "equals": 9}],
    }
    with kerndock.Host("emu") as host:
        with pytest.raises(kerndock.JobUnverified, match="blas.gemm") as failure:
            host.run(job)
        assert failure.value.report["exit_status"] == 77
        assert host.run(job, check=False)["status"] == "unverified"


def test_a_wrong_job_always_raises(host):
    with pytest.raises(kerndock.InputError, match="stepz") as failure:
        host.run({"stepz": []}, check=False)
    assert failure.value.report["status"] == "error"
    with pytest.raises(kerndock.InputError, match="missing.json"):
        host.run("missing.json")
    with pytest.raises(TypeError, match="either"):
        host.run()


def test_a_dry_run_writes_nothing(host):
    assert host.run(JOB | {"outputs": {"y": "y.npy"}}, dry_run=True)["status"] == "passed"
    assert not Path("y.npy").exists()


def test_a_job_beyond_the_memory_limit_streams(host):
    assert host.run(JOB, set={"n": 2**22}, memory_limit=2**24)["streamed"]


def test_the_sanitizer_finds_a_race():
    race = Path(__file__).parents[2] / "configs" / "race.json"
    with kerndock.Host("emu") as host, pytest.raises(kerndock.JobFailed) as failure:
        host.run(race, sanitize=True)
    assert failure.value.report["findings"][0]["kind"] == "race"


def test_a_repeat_gives_the_same_result_as_a_graph(device, monkeypatch):
    monkeypatch.setenv("KERNDOCK_EMU_GRAPH_MS", "10")  # emu then records graphs too
    step = {"op": "vector.add_constant", "args": {"x": "x", "value": 1, "out": "x"}}
    job = JOB | {"steps": [{"repeat": 100, "steps": [step]}], "outputs": {"x": "x.npy"}}
    with kerndock.Host(device) as host:
        host.run(job | {"checks": []}, graphs=True)
    assert np.load("x.npy").tolist() == [101] * 4
