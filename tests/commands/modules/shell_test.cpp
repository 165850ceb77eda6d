#include "commands/modules/module_test.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

/// Each text here would make a file named "ran" if a shell took it for a command.
class NvccShell : public ModuleTest {
 protected:
  const std::string odd = "a $(touch ran) `touch ran`, \"b\" 'c' \\; touch ran #";

  void TearDown() override {
    for (const fs::path& file : fs::recursive_directory_iterator(scratch.path()))
      EXPECT_NE(file.filename(), "ran");
  }

  Outcome run_with(const std::vector<std::string>& options, std::string_view expected = "7") const {
    return run_step(R"("module": "k.cu", "kernel": "get", "args": ["x"], "options": )" +
                        nlohmann::json(options).dump(),
                    x_equals(expected));
  }

  static std::string storing(std::string_view value) {
    return fmt::format("\n__global__ void get(float* x) {{ x[threadIdx.x] = {}; }}", value);
  }
};

TEST_P(NvccShell, AMacroReachesEitherCompilerIntact) {
  const std::string same =
      "__host__ __device__ constexpr bool same(const char* a, const char* b) {\n"
      "  return *a == *b && (*a == 0 || same(a + 1, b + 1));\n}\n";
  const std::string literal = nlohmann::json(odd).dump();
  const std::string source = fmt::format("{}static_assert(same(TEXT, {}));{}", same, literal,
                                         storing("LARGER(FOUR, FIVE) + Tuple<TWO>::size"));
  for (const auto& [rest, compiler] :
       {std::pair{std::string_view(), "nvrtc"}, {host_code, "nvcc"}}) {
    scratch.write(
        "k.cu", "template <class... T> struct Tuple { enum { size = sizeof...(T) }; };\n" + source +
                    std::string(rest));
    const Outcome outcome =
        run_with({"-DFOUR=4,FIVE=5", "-DTEXT=" + literal, "-D", "LARGER(a,b)=max(a, b)",
                  "--define-macro=TWO=int, unsigned char", "-DUNUSED=$(touch ran)"});
    ASSERT_THAT(outcome, passes());
    EXPECT_EQ(outcome.json()["steps"][0]["compiler"], compiler);
  }
}

TEST_P(NvccShell, EveryFolderMayHaveAnyName) {
  const fs::path home = scratch / odd;
  scratch.write(home / "include/one.h", "constexpr int one = 1;");
  scratch.write(home / "system/two.h", "constexpr int two = 2;");
  scratch.write(home / "$(touch ran).h", "constexpr int four = 4;");
  scratch.write(home / "`touch ran`.cu", "#include <one.h>\n#include <two.h>" +
                                             storing("one + two + four") + std::string(host_code));
  scratch.write(home / "job.json", R"-({"buffers": {"x": {"shape": 1}},
    "steps": [{"module": "`touch ran`.cu", "kernel": "get", "args": ["x"],
               "launch": {"grid": 1, "block": 1},
               "options": ["-Iinclude", "-isystem", "system", "-include", "$(touch ran).h"]}],
    "checks": [{"buffer": "x", "equals": 7}]})-");
  fs::create_directory_symlink(fs::canonical(KERNDOCK_NVCC).parent_path().parent_path(),
                               home / "cuda");
  write_script(home / "bin/gcc", R"(exec gcc "$@")");
  environment["CUDACXX"] = std::nullopt;
  environment["CUDA_PATH"] = home / "cuda";
  environment["NVCC_CCBIN"] = home / "bin/gcc";
  environment["TMPDIR"] = home;
  environment["KERNDOCK_CACHE_DIR"] = home / "cache";
  const auto run = [&] {
    return Process({command_path(), "run", "job.json", "--json", "--device", device()}, home,
                   environment)
        .wait();
  };
  EXPECT_THAT(run(), passes(R"("compiler":"nvcc")"));
  EXPECT_THAT(run(), passes(R"("cached":true)"));
  scratch.write(home / "system/two.h", "constexpr int two = 3;");
  EXPECT_THAT(run(), exits_with(1));
}

TEST_P(NvccShell, OptionsFromFilesAndVariablesStayText) {
  scratch.write("k.cu", storing("A + B + C") + std::string(host_code));
  scratch.write("flags.txt", "-DA=1 \"-DX=$(touch ran)\"");
  environment["NVCC_PREPEND_FLAGS"] = "-DB=2 -DY=`touch${IFS}ran`";
  environment["INCLUDES"] = "\"-I$(touch ran)\"";
  EXPECT_THAT(
      run_with({"-optf=flags.txt", "-Xcompiler", "-Wall -DC=4,-DZ=;touch", "-Xptxas", "-v -O2"}),
      passes());
}

TEST_P(NvccShell, WhatCannotReachNvccAsTextIsRefusedByName) {
  scratch.write("k.cu", storing("7") + std::string(host_code));
  EXPECT_THAT(run_with({"-Xcompiler", "-O2;touch ran"}), is_refused(2, "-O2;touch", "shell"));
  EXPECT_THAT(run_with({"-Xptxas=`touch ran`"}), is_refused(2, "`touch", "shell"));
  EXPECT_THAT(run_with({"-DA=1\n#error"}), is_refused(2, "\"A\"", "one line"));
  EXPECT_THAT(run_with({"-optf", "absent.txt"}), is_refused(2, "options file", "absent.txt"));
  environment["NVVM_FLAGS"] = "$(touch ran)";
  EXPECT_THAT(run_with({}), is_refused(2, "NVVM_FLAGS", "shell"));
}

KERNDOCK_ON_EVERY_DEVICE(NvccShell);

}  // namespace
}  // namespace kerndock::test
