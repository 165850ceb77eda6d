#include "commands/plugins/fixtures.hpp"
#include "platform/system.hpp"

namespace kerndock::test {
namespace {

using testing::Not;

using Devices = DeviceTest;

TEST_P(Devices, AJobRunsOnADeviceThatIsListed) {
  const Json listing = kerndock({"devices", "--json"}).json();
  const std::string id = on_emu() ? "emu" : listing.at("auto");
  EXPECT_EQ(run_job("{}").json()["devices"], Json::array({id}));
  const Json& devices = listing.at("devices");
  const auto listed = std::ranges::find_if(devices, [&](auto& one) { return one["id"] == id; });
  ASSERT_NE(listed, devices.end());
  EXPECT_GT(listed->at("memory_bytes"), 0);
  EXPECT_THAT(kerndock({"devices"}), passes(id, listed->at("name"), "picked by auto"));
}

KERNDOCK_ON_EVERY_DEVICE(Devices);

class Driver : public PluginTest {
 protected:
  Driver() {
    const auto inherited = platform::environment("LD_LIBRARY_PATH");
    environment["LD_LIBRARY_PATH"] =
        (scratch / "driver").string() + (inherited ? ":" + *inherited : "");
    install("add_1");
  }

  void use(const std::string& name) const { install(name, "driver/libcuda.so.1"); }

  static std::string idle_job(const std::string& module) {
    return R"({"steps": [{"module": ")" + module +
           R"(", "kernel": "idle", "args": [], "launch": {"grid": 1, "block": 1}}]})";
  }

  void expect_no_gpu_because(const Words& reason) const {
    const Outcome chosen = run_op("p.add", 1, {"--device", "auto"});
    EXPECT_THAT(chosen, is_refused(0, reason));
    EXPECT_THAT(chosen.err, mentions("running on emu"));
    EXPECT_EQ(chosen.json()["devices"], Json::array({"emu"}));
    for (const char* named : {"cuda", "cuda:0", "cuda:all"}) {
      const Outcome refused = run_op("p.add", 1, {"--device", named});
      EXPECT_THAT(refused, is_refused(4, reason)) << named;
      EXPECT_EQ(refused.json()["checks"], Json::array());
    }
    EXPECT_THAT(kerndock({"devices"}), exits_with(0, reason));
  }
};

TEST_F(Driver, NoneIsCalledNone) {
  put("driver/libcuda.so.1", "");  // hides a real one
  expect_no_gpu_because({"no NVIDIA driver is installed"});
}

TEST_F(Driver, TheToolkitsStubIsToldFromADriver) {
  use("driver_stub");
  expect_no_gpu_because({"stub", "LD_LIBRARY_PATH"});
}

TEST_F(Driver, AnotherLibraryOfThatNameIsToldFromADriver) {
  use("libnameless");
  expect_no_gpu_because({"is not NVIDIA's driver"});
}

TEST_F(Driver, AnOldOneIsGivenWithBothVersions) {
  use("driver_old");
  expect_no_gpu_because({"too old", "11.8", "12.4"});
}

TEST_F(Driver, OneWithoutADeviceIsToldFromNone) {
  use("driver_no_device");
  expect_no_gpu_because({"finds no GPU", "CUDA_VISIBLE_DEVICES"});
}

TEST_F(Driver, OneThatWasUpdatedUnderTheKernelAsksForAReboot) {
  use("driver_mismatched");
  expect_no_gpu_because({"differ in version", "reboot"});
}

TEST_F(Driver, AFunctionThatItLacksIsNamed) {
  use("driver_incomplete");
  expect_no_gpu_because({"lacks cuLaunchKernel"});
}

TEST_F(Driver, AGpuThatIsTooOldIsGivenWithBothCapabilities) {
  use("driver_old_gpu");
  expect_no_gpu_because({"Museum Piece", "6.1", "7.5"});
}

TEST_F(Driver, APluginFromALaterMajorVersionOfCudaIsRefusedWithTheRemedy) {
  if (KERNDOCK_CUDA_MAJOR == 12) GTEST_SKIP() << "this toolkit's plugins suit every driver";
  use("driver_cuda_12_4");
  install("bridged");
  const std::string built = "built with CUDA " + std::to_string(KERNDOCK_CUDA_MAJOR);
  EXPECT_THAT(kerndock({"doctor"}),
              exits_with(1, {"p.so: it was " + built, "runs CUDA 12.4 at most", "update the driver",
                             "toolkit 12.4 or older"}));
}

TEST_F(Driver, PtxThatIsTooNewForItIsRefusedWithTheRemedy) {
  use("driver_cuda_12_4");
  const auto run_ptx_of = [&](const std::string& version) {
    scratch.write("idle.ptx", ".version " + version +
                                  "\n.target sm_75\n.address_size 64\n.entry idle() { ret; }\n");
    return run_job(idle_job("idle.ptx"), {"--device", "cuda"});
  };
  EXPECT_THAT(run_ptx_of("8.4"), passes());
  EXPECT_THAT(run_ptx_of("9.0"), is_refused(3, "idle.ptx", "PTX is newer than the driver",
                                            "update the driver", "toolkit 12.4 or older"));
}

TEST_F(Driver, AGpuNewerThanTheToolkitGetsAModuleAsPtxFromEitherCompiler) {
  use("driver_future_gpu");
  for (const auto& [compiler, start] : {std::pair{"nvrtc", ""}, {"nvcc", "#include <vector>\n"}}) {
    scratch.write("idle.cu", std::string(start) + "__global__ void idle() {}");
    const Outcome outcome = run_job(idle_job("idle.cu"), {"--device", "cuda"});
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(outcome.json()["steps"][0]["compiler"], compiler);
  }
}

TEST_F(Driver, AModuleIsCompiledByTheFirstToolkitThatItCanRun) {
  use("driver_cuda_12_4");
  put("newer/lib64/libnvrtc.so.13", "");
  put("older/lib64/libnvrtc.so.12", "");
  environment["CUDACXX"] = std::nullopt;
  environment["CUDA_PATH"] = (scratch / "newer").string();
  environment["CUDA_HOME"] = (scratch / "older").string();
  scratch.write("idle.cu", "__global__ void idle() {}");
  EXPECT_THAT(run_job(idle_job("idle.cu"), {"--device", "cuda"}),
              is_refused(3, "older/lib64/libnvrtc.so.12"));
  EXPECT_THAT(run_job(idle_job("idle.cu")), is_refused(3, "newer/lib64/libnvrtc.so.13"));
}

TEST_F(Driver, EmuByNameHasNothingToExplain) {
  use("driver_stub");
  EXPECT_THAT(run_op("p.add"), passes_quietly());
}

TEST_F(Driver, WhyAutoTookEmuIsSaidOnceHoweverManyWorkersStart) {
  use("driver_stub");
  install("unruly");
  Process server = start({"serve"});
  for (const char* op : {"p.add", "p.abort", "p.add"}) run_on(server, op);
  const std::string errors = server.wait().err;
  EXPECT_THAT(errors, mentions("running on emu"));
  EXPECT_EQ(errors.find("running on emu"), errors.rfind("running on emu"));
  EXPECT_THAT(run_op("p.add", 1, {"--device", "auto", "--log-level", "error"}), passes_quietly());
}

class Doctor : public Driver {
 protected:
  /// Returns a line of "status: message" for each check of this name.
  static std::string verdicts(const Outcome& outcome, const std::string& name) {
    const Json report = outcome.json();
    std::string text;
    for (const Json& check : report.at("checks")) {
      if (check.at("name") != name) continue;
      text += check.value("status", "") + ": " + check.value("message", "") + '\n';
    }
    return text;
  }

  void fake_program(const fs::path& file, const std::string& version) const {
    write_script(file, "echo '" + version + "'");
  }

  Outcome doctor(Words more = {}) const {
    more.insert(more.begin(), {"doctor", "--json"});
    return kerndock(more);
  }
};

TEST_F(Doctor, FindsNoProblemWhereTheProjectWasBuilt) {
  EXPECT_THAT(kerndock({"doctor"}),
              passes("driver", "emu", "nvcc", "C++ compiler", "C compiler", "CMake", "search path",
                     "p, 3 ops", "cache", "No problems"));
}

TEST_F(Doctor, AMissingGpuIsAWarningUnlessOneIsAskedFor) {
  use("driver_stub");
  const Outcome relaxed = doctor();
  EXPECT_THAT(relaxed, passes());
  EXPECT_THAT(verdicts(relaxed, "driver"), mentions("warning: ", "stub", "jobs run on emu"));
  const Outcome strict = doctor({"--device", "cuda"});
  EXPECT_THAT(strict, exits_with(1));
  EXPECT_THAT(verdicts(strict, "device"), mentions("problem: cuda is not available"));
}

TEST_F(Doctor, SaysWhatToDoAboutToolsThatAreMissingOldOrCannotStart) {
  use("driver_stub");
  fake_program("tools/cmake", "cmake version 3.16.3");
  fake_program("tools/bin/nvcc", "Cuda compilation tools, release 11.8, V11.8.89");
  fs::permissions(scratch.write("tools/cc", "#!/no/such/shell\n"), fs::perms::owner_all);
  environment["PATH"] = (scratch / "tools").string();
  environment["CUDACXX"] = (scratch / "tools/bin/nvcc").string();
  environment["CXX"] = environment["CC"] = std::nullopt;
  const Outcome outcome = doctor();
  ASSERT_THAT(outcome, passes());
  EXPECT_THAT(verdicts(outcome, "CMake"), mentions("warning: 3.16", "install CMake 3.25"));
  EXPECT_THAT(verdicts(outcome, "nvcc"), mentions("warning: 11.8", "CUDA toolkit 12.4"));
  EXPECT_THAT(verdicts(outcome, "C++ compiler"), mentions("warning: not found", "install g++"));
  EXPECT_THAT(verdicts(outcome, "C compiler"),
              mentions("warning: ", "tools/cc fails: ", "install gcc"));
}

TEST_F(Doctor, AToolkitNewerThanTheDriverIsAProblem) {
  use("driver_old_gpu");
  fake_program("tools/bin/nvcc", "Cuda compilation tools, release 99.1, V99.1.0");
  environment["CUDACXX"] = (scratch / "tools/bin/nvcc").string();
  const Outcome outcome = doctor();
  EXPECT_THAT(outcome, exits_with(1));
  EXPECT_THAT(verdicts(outcome, "toolkit"), mentions("problem: ", "CUDA 99", "update the driver"));
  EXPECT_THAT(verdicts(outcome, "device"), mentions("warning: cuda:0, Museum Piece", "ok: emu"));
}

TEST_F(Doctor, AToolkitOfALaterMinorVersionThanTheDriverIsAWarningAboutItsPtx) {
  use("driver_cuda_12_4");
  fake_program("tools/bin/nvcc", "Cuda compilation tools, release 12.8, V12.8.93");
  environment["CUDACXX"] = (scratch / "tools/bin/nvcc").string();
  EXPECT_THAT(verdicts(doctor(), "toolkit"),
              mentions("warning: PTX built with CUDA 12.8", "toolkit 12.4 or older"));
}

TEST_F(Doctor, NamesEachPluginAndFolderThatIsWrong) {
  use("driver_stub");
  install("abort_at_load", "plugins/a.so");
  install("unattachable", "plugins/b.so");
  install("borrower", "plugins/c.so");
  install("libnamed", "plugins/libnamed.so");
  environment["KERNDOCK_CACHE_DIR"] = (scratch.write("file", "") / "cache").string();
  const Outcome outcome = doctor({"--plugin-dir", "mistyped"});
  EXPECT_THAT(outcome, exits_with(1));
  EXPECT_EQ(outcome.json()["status"], "failed");
  const std::string plugins = verdicts(outcome, "plugin");
  EXPECT_THAT(plugins, mentions("a.so: it aborted", "b.so: it dislikes", "ok: c,", "ok: p,"));
  EXPECT_THAT(plugins, Not(mentions("libnamed")));
  EXPECT_THAT(verdicts(outcome, "search path"), mentions("warning: ", "mistyped", "--plugin-dir"));
  EXPECT_THAT(verdicts(outcome, "cache"), mentions("warning: ", "KERNDOCK_CACHE_DIR"));
}

}  // namespace
}  // namespace kerndock::test
