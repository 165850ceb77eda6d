#include "commands/modules/module_test.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

/// Compiles with a toolkit in the scratch folder, which the system's loader knows nothing of. Its
/// nvcc and headers are links to those of the build's toolkit, and its lib folder starts empty.
class OwnToolkit : public ModuleTest {
 protected:
  OwnToolkit() {
    fs::create_directories(scratch / "cuda/lib");
    for (const char* part : {"bin", "include", "nvvm", "targets"})
      fs::create_directory_symlink(real_root / part, scratch / "cuda" / part);
    environment["CUDACXX"] = std::nullopt;
    environment["CUDA_PATH"] = scratch / "cuda";
    scratch.write("k.cu", "__global__ void negate(float* x) { x[threadIdx.x] *= -1; }");
  }

  void SetUp() override {
    ModuleTest::SetUp();
    if (!exists(real_root / "lib64")) GTEST_SKIP() << "the toolkit has no folder of its own";
  }

  /// Links the real toolkit's libraries whose names start with `prefix`, and gives the links.
  std::vector<fs::path> add_libraries(std::string_view prefix) const {
    std::vector<fs::path> links;
    for (const fs::path& file : fs::directory_iterator(real_root / "lib64")) {
      if (!file.filename().string().starts_with(prefix)) continue;
      links.push_back(scratch / "cuda/lib" / file.filename());
      fs::create_symlink(file, links.back());
    }
    return links;
  }

  void add_damaged_libraries(std::string_view prefix) const {
    for (const fs::path& link : add_libraries(prefix)) {
      fs::remove(link);
      scratch.write(link, "not a library");
    }
  }

  Outcome negate() const {
    return run_step(R"("module": "k.cu", "kernel": "negate", "args": ["x"])", x_equals("-i"));
  }

  const fs::path real_root = fs::canonical(KERNDOCK_NVCC).parent_path().parent_path();
};

TEST_P(OwnToolkit, NvrtcGetsTheBuiltinsThatLieBesideIt) {
  add_libraries("libnvrtc");
  environment["LD_DEBUG"] = "files";
  const Outcome outcome = negate();
  EXPECT_THAT(outcome,
              passes("calling init: " + (scratch / "cuda/lib/libnvrtc-builtins").string()));
  EXPECT_EQ(outcome.json()["steps"][0]["compiler"], "nvrtc");
}

TEST_P(OwnToolkit, ABrokenNvrtcIsNamedEachTimeUntilItIsRepaired) {
  add_libraries("libnvrtc.so");
  add_damaged_libraries("libnvrtc-builtins.so");
  for (int run = 0; run < 2; ++run) {
    const Outcome outcome = negate();
    EXPECT_THAT(outcome, passes("NVRTC does not work", "libnvrtc-builtins"));
    EXPECT_EQ(outcome.json()["steps"][0]["compiler"], "nvcc");
  }
  EXPECT_THAT(kerndock({"doctor"}).out, mentions("libnvrtc-builtins", "reinstall"));
  fs::remove_all(scratch / "cuda/lib");
  fs::create_directory_symlink(real_root / "lib64", scratch / "cuda/lib");
  EXPECT_EQ(negate().json()["steps"][0]["compiler"], "nvrtc");
}

TEST_P(OwnToolkit, WithoutNvccABrokenNvrtcIsAnError) {
  add_damaged_libraries("libnvrtc.so");
  fs::remove(scratch / "cuda/bin");
  EXPECT_THAT(negate(), is_refused(3, "cannot use", "libnvrtc.so"));
}

TEST_P(OwnToolkit, AMissingNvrtcIsNamed) { EXPECT_THAT(negate(), passes("has no NVRTC")); }

KERNDOCK_ON_EVERY_DEVICE(OwnToolkit);

}  // namespace
}  // namespace kerndock::test
