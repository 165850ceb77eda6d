// Which CUDA toolkit ./dev takes, and which architectures a plugin gets from one.

#include "commands/plugins/fixtures.hpp"
#include "platform/system.hpp"

namespace kerndock::test {
namespace {

class DevToolkit : public PluginTest {
 protected:
  DevToolkit() {
    put("driver/libcuda.so.1", "");  // hides a real one
    program("bin/nvidia-smi", "");
    environment["LD_LIBRARY_PATH"] = (scratch / "driver").string();
    environment["PATH"] = (scratch / "bin").string() + ":" + *platform::environment("PATH");
    environment["CUDACXX"] = environment["CUDA_PATH"] = std::nullopt;
  }

  void program(const fs::path& file, const std::string& output) const {
    write_script(file, "echo '" + output + "'");
  }

  void nvcc(const fs::path& folder, const std::string& version) const {
    program(folder / "nvcc", "Cuda compilation tools, release " + version + ", V" + version + ".1");
  }

  void nvidia_smi_reports(const std::string& version) const {
    program("bin/nvidia-smi", "| Driver Version: 550.54   CUDA Version: " + version + " |");
  }

  /// Runs a command among ./dev's functions. An installation only prints what it would fetch, and
  /// the machine's own toolkits have no version.
  Outcome in_dev(const std::string& command) const {
    const std::string script = R"sh(
      set -euo pipefail
      source "$0"
      eval "real_$(declare -f nvcc_version)"
      nvcc_version() { [[ $1 != /usr/local/* ]] && real_nvcc_version "$1"; }
      pip_install() { echo "pip: ${*: -1}"; exit; }
      conda_install() { echo "conda: ${*: -1}"; exit; }
    )sh";
    return run_program({"bash", "-c", script + command, source_folder() / ".ci/setup.sh"});
  }

  Outcome choice() const { return in_dev(R"(set_up_cuda; echo "takes ${CUDACXX#"$PWD"/}")"); }
};

TEST_F(DevToolkit, IsNeverNewerThanTheDriver) {
  nvcc("bin", "12.8");
  for (const char* driver : {"12.8", "12.10", "13.0"}) {
    nvidia_smi_reports(driver);
    EXPECT_THAT(choice(), passes("takes bin/nvcc")) << driver;
  }
  nvidia_smi_reports("12.6");
  EXPECT_THAT(choice(), passes("conda: cuda-version>=12.4,<=12.6"));
  nvcc("bin", "13.2");
  nvidia_smi_reports("13.1");
  EXPECT_THAT(choice(), passes("pip: ", "==13.0.*"));
}

TEST_F(DevToolkit, FollowsTheDriversLibraryUnlessThatIsTheStub) {
  nvcc("bin", "13.0");
  nvidia_smi_reports("12.9");
  install("driver_cuda_12_4", "driver/libcuda.so.1");
  EXPECT_THAT(choice(), passes("<=12.4"));
  install("driver_stub", "driver/libcuda.so.1");
  EXPECT_THAT(choice(), passes("<=12.9"));
}

TEST_F(DevToolkit, MayBeAnyRecentOneWhereOnlyEmuCanRun) {
  nvcc("bin", "13.2");
  EXPECT_THAT(choice(), passes("takes bin/nvcc"));
  nvidia_smi_reports("12.2");
  EXPECT_THAT(choice(), passes("takes bin/nvcc"));
  nvcc("bin", "11.8");
  EXPECT_THAT(choice(), passes("pip: ", "==13.0.*"));
}

TEST_F(DevToolkit, FromAnEarlierRunIsKeptOnlyWhileItFits) {
  nvcc("bin", "11.8");
  nvcc("build/cuda/bin", "13.0");
  scratch.write("build/cuda/EULA.txt", "terms");
  nvidia_smi_reports("13.0");
  EXPECT_THAT(choice(), passes("takes build/cuda/bin/nvcc"));
  nvidia_smi_reports("12.5");
  EXPECT_THAT(choice(), passes("<=12.5"));
}

TEST_F(DevToolkit, ThatTheUserNamesIsTakenWithARemarkIfItIsTooNew) {
  nvcc("mine", "13.0");
  environment["CUDACXX"] = (scratch / "mine/nvcc").string();
  nvidia_smi_reports("12.4");
  EXPECT_THAT(choice(), passes("takes mine/nvcc", "does not fit the driver", "12.4"));
}

TEST_F(DevToolkit, ABuildFolderStartsAnewOnlyIfItsToolkitWasReplacedOrDoesNotFit) {
  const auto is_kept = [&](const std::string& recorded, const std::string& present) {
    nvcc("earlier", present);
    scratch.write("built/CMakeCache.txt", "");
    scratch.write("built/CMakeFiles/3.25.1/CMakeCUDACompiler.cmake",
                  "set(CMAKE_CUDA_COMPILER \"" + (scratch / "earlier/nvcc").string() +
                      "\")\nset(CMAKE_CUDA_COMPILER_VERSION \"" + recorded + ".88\")\n");
    EXPECT_THAT(in_dev("set_up_cuda; forget_unfit_toolkit built"), passes());
    return fs::exists(scratch / "built/CMakeCache.txt");
  };
  nvcc("bin", "12.4");
  nvidia_smi_reports("12.8");
  EXPECT_TRUE(is_kept("12.6", "12.6"));
  EXPECT_FALSE(is_kept("13.0", "13.0"));
  EXPECT_FALSE(is_kept("13.0", "12.8"));
}

using Architectures = CommandTest;

TEST_F(Architectures, AGpuNewerThanTheToolkitGetsPtx) {
  write_script("nvcc", R"(printf 'sm_%s\n' 75 80 90 89)");
  scratch.write("CMakeLists.txt", R"cmake(
    cmake_minimum_required(VERSION 3.25)
    project(choices NONE)
    include("${SDK}/cmake/KerndockPlugin.cmake")
    set(CMAKE_CUDA_COMPILER "${CMAKE_CURRENT_SOURCE_DIR}/nvcc")
    function(target_compile_options)
    endfunction()
    function(target_compile_definitions)
    endfunction()
    function(show name gpu_only)
      add_custom_target(${name})
      _kerndock_compile_for_gpus(${name} "${ARGN}" ${gpu_only})
      get_target_property(chosen ${name} CUDA_ARCHITECTURES)
      message(STATUS "${name}: ${chosen}.")
    endfunction()
    show(portable FALSE 90 120)
    show(only_newer TRUE 100 120)
    show(also_newer TRUE 80 120)
    show(specific TRUE 90a 100a))cmake");
  EXPECT_THAT(run_program({KERNDOCK_CMAKE, "-B", "build", "-G", KERNDOCK_GENERATOR,
                           std::string("-DCMAKE_MAKE_PROGRAM=") + KERNDOCK_MAKE_PROGRAM,
                           "-DSDK=" + (source_folder() / "sdk").string()}),
              passes("portable: 90-real;80-virtual.", "only_newer: ;90-virtual.",
                     "also_newer: 80-real;90-virtual.", "specific: 90a-real;90a-virtual."));
}

}  // namespace
}  // namespace kerndock::test
