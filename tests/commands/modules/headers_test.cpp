#include "commands/modules/module_test.hpp"

namespace kerndock::test {
namespace {

namespace fs = std::filesystem;

/// The source is src/k.cu, and its kernel stores the macro VALUE in "x".
class Headers : public ModuleTest {
 protected:
  void write_source(std::string_view text) const {
    scratch.write("src/k.cu", std::string(text) +
                                  "\n__global__ void get(float* x) { x[threadIdx.x] = VALUE; }");
  }

  void write_value(const fs::path& header, int value) const {
    scratch.write(header, fmt::format("#define VALUE {}\n", value));
  }

  /// Expects the job to give `value`, and returns the step's report.
  nlohmann::json expect_value(int value) const {
    const Outcome outcome =
        run_step(R"("module": "src/k.cu", "kernel": "get", "args": ["x"], "options": )" +
                     nlohmann::json(options).dump(),
                 x_equals(std::to_string(value)));
    EXPECT_THAT(outcome, passes());
    return outcome.status == 0 ? outcome.json()["steps"][0] : nlohmann::json::object();
  }

  /// Expects the module to be cached, but only until `header` changes.
  void expect_to_follow(const fs::path& header) const {
    write_value(header, 1);
    expect_value(1);
    // The first run stores nothing if it began so soon after the header was written that the
    // header's time leaves open whether it changed during the compilation.
    expect_value(1);
    EXPECT_EQ(expect_value(1)["cached"], true);
    const auto time = last_write_time(scratch / header);
    write_value(header, 2);
    last_write_time(scratch / header, time);
    expect_value(2);
  }

  std::vector<std::string> options;
};

TEST_P(Headers, AHeaderCountsHoweverItsDirectiveIsWritten) {
  scratch.write("src/names.h", "#define FROM_HEADER <v.h>\n");
  const std::string quoting = "#define TEXT(a) #a\n#define QUOTED(a) TEXT(a)\n";
  const std::vector<std::string> directives{
      "/* a\n comment */ # /* more\n */ include /**/ \"v.h\"",
      "#inc\\\nlude \\\r\n \"v\\\n.h\"",
      "// old line ends\r%:include <v.h>\r",
      "#include \"../src/v.h\"",
      "#include \"" + (scratch / "src/v.h").string() + "\"",
      "#if 0\n#define NAME \"other.h\"\n#else\n#define NAME \"v.h\"\n#endif\n#include NAME // it",
      "#include \"names.h\"\n#include FROM_HEADER",
      quoting + "#define JOIN(a, ...) a##__VA_ARGS__\n#include QUOTED(JOIN(, v).h)",
      quoting + "#define JOIN(a, b) a##b\n#define STEM v\n#include QUOTED(JOIN(ST, EM).h)"};
  for (const std::string& directive : directives) {
    SCOPED_TRACE(directive);
    write_source(directive);
    expect_to_follow("src/v.h");
  }
}

TEST_P(Headers, AHeaderCountsWhicheverOptionBringsItIn) {
  scratch.write("flags.txt", "-optf more.txt");
  scratch.write("more.txt", "-I \"far away\"\n");
  using Words = std::vector<std::string>;
  for (const auto& [directive, words] : std::vector<std::pair<std::string, Words>>{
           {"#include <v.h>", {"-Ifar away"}},
           {"#include <v.h>", {"--include-path", "none,far away"}},
           {"#include <v.h>", {"-isystem", "far away"}},
           {"#include <v.h>", {"-Xcompiler", "-I", "-Xcompiler", "\"far away\""}},
           {"#include <v.h>", {"--options-file=flags.txt"}},
           {"#include NAME", {"-DNAME=\"../far away/v.h\""}},
           {"", {"-include", "far away/v.h"}},
           {"", {"--pre-include=v.h", "-I", "far away"}},
           {"#include \"far away/v.h\"", {}}}) {
    SCOPED_TRACE(testing::PrintToString(words));
    write_source(directive);
    options = words;
    expect_to_follow("far away/v.h");
  }
}

TEST_P(Headers, AHeaderCountsWhicheverVariableBringsItIn) {
  write_source("#include <v.h>");
  for (const auto& [variable, value] : {std::pair{"CPLUS_INCLUDE_PATH", "none:far"},
                                        {"CPATH", "far"},
                                        {"NVCC_PREPEND_FLAGS", "-isystem far"}}) {
    SCOPED_TRACE(variable);
    environment[variable] = value;
    expect_to_follow("far/v.h");
    environment.erase(variable);
  }
}

TEST_P(Headers, OptionsFromAFileOrAVariableCount) {
  write_source(host_code);
  options = {"-optf", "flags.txt"};
  scratch.write("flags.txt", "-DVALUE=BASE+1");
  environment["NVCC_APPEND_FLAGS"] = "-DBASE=10";
  expect_value(11);
  scratch.write("flags.txt", "-DVALUE=BASE+2");
  expect_value(12);
  environment["NVCC_APPEND_FLAGS"] = "-DBASE=20";
  expect_value(22);
}

TEST_P(Headers, AHeaderThatIsOnlyTestedForCounts) {
  for (const char* test : {"#if __has_include(\"flag.h\")",
                           "#define HAS(a) __has_include(a)\n#define F <flag.h>\n#if HAS(F)"}) {
    write_source(test + std::string("\n#define VALUE 2\n#else\n#define VALUE 1\n#endif"));
    expect_value(1);
    scratch.write("src/flag.h", "");
    expect_value(2);
    fs::remove(scratch / "src/flag.h");
    EXPECT_EQ(expect_value(1)["cached"], true);
  }
}

TEST_P(Headers, ANewHeaderShadowsOneLaterInTheSearch) {
  write_source("#include <deep/v.h>");
  options = {"-Ifirst", "-Isecond"};
  write_value("second/deep/v.h", 1);
  expect_value(1);
  write_value("first/deep/v.h", 2);
  expect_value(2);
}

TEST_P(Headers, ANewHeaderShadowsOneThatOnlyTheToolkitOrTheSystemIncludes) {
  const std::string fallback = "\n#ifndef VALUE\n#define VALUE 1\n#endif";
  for (const auto& [source, header] :
       {std::pair<std::string, fs::path>{"#include <cstdint>", "src/cuda/std/cstdint"},
        {std::string(host_code), "src/features.h"}}) {
    write_source(source + fallback);
    expect_value(1);
    EXPECT_EQ(expect_value(1)["cached"], true);
    scratch.write(header,
                  fmt::format("#define VALUE 2\n#include_next <{}>\n", header.string().substr(4)));
    expect_value(2);
    fs::remove(scratch / header);
  }
}

TEST_P(Headers, TheHeaderBesideTheSourceComesBeforeAnyOtherOfItsName) {
  write_value("src/v.h", 1);
  write_value("v.h", 2);
  write_value("other/v.h", 3);
  options = {"-Iother"};
  for (const std::string_view rest : {std::string_view(), host_code}) {
    write_source("#include \"v.h\"" + std::string(rest));
    expect_value(1);
  }
}

TEST_P(Headers, ALinkThatIsPointedElsewhereCounts) {
  write_source("#include \"current/v.h\"");
  write_value("one/v.h", 1);
  write_value("two/v.h", 2);
  for (const auto& [folder, value] : {std::pair{"one", 1}, {"two", 2}}) {
    fs::remove(scratch / "src/current");
    fs::create_directory_symlink(scratch / folder, scratch / "src/current");
    expect_value(value);
  }
}

TEST_P(Headers, ANameThatOnlyTheCompilerKnowsIsCachedOnlyIfTheCompilerListsIt) {
  const std::string source =
      "#define TEXT(a) #a\n#define QUOTED(a) TEXT(a)\n#include QUOTED(v/__CUDACC__.h)";
  write_source(source);
  write_value("src/v/1.h", 1);
  expect_value(1);
  EXPECT_EQ(expect_value(1)["cached"], false);
  write_source(source + std::string(host_code));
  expect_to_follow("src/v/1.h");
}

TEST_P(Headers, TheToolkitsLargeLibrariesAreCached) {
  write_source("#include <cub/block/block_reduce.cuh>\n#include <cuda_fp16.h>\n#define VALUE 1");
  EXPECT_EQ(expect_value(1)["compiler"], "nvrtc");
  EXPECT_EQ(expect_value(1)["cached"], true);
}

TEST_P(Headers, AHeaderThatChangesAndChangesBackDuringACompilationLeavesNoEntry) {
  // This host compiler sees another header than the one that is there before and afterwards.
  const fs::path compiler = write_script("tools/gcc", R"(
    [ -e meddle ] || exec gcc "$@"
    echo '#define VALUE 2' > src/v.h; gcc "$@"; status=$?
    echo '#define VALUE 1' > src/v.h; exit $status)");
  options = {"-ccbin", compiler};
  write_source("#include \"v.h\"");
  write_value("src/v.h", 1);
  scratch.write("meddle", "");
  expect_value(2);
  fs::remove(scratch / "meddle");
  expect_value(1);
}

TEST_P(Headers, AWarmWorkerSeesAHeaderChange) {
  write_source("#define NAME <v.h>\n#include NAME");
  options = {"-Ifirst", "-Isecond"};
  write_value("second/v.h", 1);
  expect_value(1);
  Process serve = start({"serve", "--device", device()});
  Process watch = start({"watch", "job.json", "--json", "--device", device()});
  const auto expect_status = [&](const char* status) {
    serve.write_line(R"({"job": "job.json"})");
    for (Process* worker : {&serve, &watch})
      EXPECT_EQ(nlohmann::json::parse(worker->read_line().value())["status"], status);
  };
  expect_status("passed");
  write_value("second/v.h", 2);
  expect_status("failed");
  write_value("first/v.h", 1);
  expect_status("passed");
}

KERNDOCK_ON_EVERY_DEVICE(Headers);

}  // namespace
}  // namespace kerndock::test
