#include <fmt/format.h>

#include "support/bytes.hpp"
#include "support/command.hpp"

// No job, trace or report destroys a file that the command uses.
namespace kerndock::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

class Overwriting : public CommandTest {
 protected:
  Overwriting() {
    scratch.write("in.csv", "1\n2\n");
    scratch.write("want.csv", "2\n4\n");
    scratch.write("factor.h", "#define FACTOR 2\n");
    scratch.write("scale.cu", R"(#include "factor.h"
      __global__ void scale(double* x) { x[threadIdx.x] *= FACTOR; })");
    fs::create_directory(scratch / "plugins");
    fs::copy_file(bundled_plugin_folder() / "vector.so", scratch / "plugins/vector.so");
  }

  /// A job that uses a file in each role, and writes its result to `output`.
  static std::string using_every_file(const std::string& output) {
    return fmt::format(R"({{"plugin_dirs": ["plugins"], "buffers": {{"x": {{"file": "in.csv"}}}},
      "steps": [{{"module": "scale.cu", "kernel": "scale", "args": ["x"],
                  "launch": {{"grid": 1, "block": 2}}}},
                {{"op": "vector.add", "args": {{"a": "x", "b": "x", "out": "y"}}}}],
      "checks": [{{"buffer": "x", "file": "want.csv"}}],
      "outputs": {{"x": {{"file": "{}", "format": "csv"}}}}}})",
                       output);
  }

  /// Names of one file: its own, a detour, and each kind of link.
  Words spellings_of(const std::string& file) const {
    for (const char* link : {"soft", "hard", "here"}) fs::remove(scratch / link);
    fs::create_symlink(file, scratch / "soft");
    fs::create_hard_link(scratch / file, scratch / "hard");
    fs::create_directory_symlink(".", scratch / "here");
    return {file, "absent/../" + file, "soft", "absent/../soft", "hard", "here/" + file};
  }

  Outcome on_emu(Words words) const {
    words.insert(words.end(), {"--device", "emu"});
    return kerndock(words);
  }
};

TEST_F(Overwriting, NoOutputReplacesTheJobItsCodeOrAnExpectedFile) {
  scratch.write("job.json", "");
  for (const auto& [file, role] :
       std::map<std::string, std::string>{{"job.json", "the job"},
                                          {"scale.cu", "a module"},
                                          {"factor.h", "header"},
                                          {"plugins/vector.so", "a plugin"},
                                          {"want.csv", "expected file"}}) {
    for (const std::string& name : spellings_of(file)) {
      scratch.write("job.json", using_every_file(name));
      const std::string before = read(file);
      EXPECT_THAT(on_emu({"run", "job.json"}), is_refused(2, "outputs.x", name, role));
      EXPECT_EQ(read(file), before) << name;
    }
  }
}

TEST_F(Overwriting, NoTraceOrReportReplacesAnyFileOfTheJob) {
  scratch.write("job.json", using_every_file("out.csv"));
  scratch.write("empty.json", "{}");
  scratch.write("out.csv", "old");
  for (const std::string file :
       {"job.json", "scale.cu", "factor.h", "plugins/vector.so", "want.csv", "in.csv", "out.csv"}) {
    const std::string before = read(file);
    const Words names = spellings_of(file);
    size_t turn = 0;
    for (Words words : std::vector<Words>{{"run", "job.json", "--trace"},
                                          {"run", "empty.json", "job.json", "--dry-run", "--trace"},
                                          {"bench", "job.json", "--out"},
                                          {"bench", "job.json", "--html"},
                                          {"tune", "job.json", "--t4"},
                                          {"tune", "job.json", "--html"}}) {
      words.push_back(names[turn++]);
      EXPECT_THAT(on_emu(words), is_refused(2, words.back(), "would write over"));
      EXPECT_EQ(read(file), before);
    }
  }
}

TEST_F(Overwriting, ATraceMayNotTakeTheNameOfAnyRunsFutureOutput) {
  const std::string job = R"j({"vars": {"k": 1, "n": "size(y)"}, "buffers": {"x": {"shape": [3]}},
    "steps": [{"op": "core.copy", "args": {"x": "x", "out": "y"}}],
    "outputs": {"y": "out/${k}_${n}.csv"}})j";
  EXPECT_THAT(run_job(job, {"--sweep", "k=1,2", "--trace", "out/2_3.csv"}),
              is_refused(2, "an output of job.json"));
  EXPECT_FALSE(fs::exists(scratch / "out"));
}

TEST_F(Overwriting, AfterAJobThatCannotBeReadATraceReplacesOnlyAnEarlierTrace) {
  const std::string broken = R"({"buffers": {"x": {"file": "in.csv"}}, "stpes": []})";
  EXPECT_THAT(run_job(broken, {"--trace", "in.csv"}), is_refused(2, "in.csv is left as it was"));
  EXPECT_EQ(read("in.csv"), "1\n2\n");
  ASSERT_THAT(run_job("{}", {"--trace", "trace.json"}), passes());
  const std::string earlier = read("trace.json");
  EXPECT_THAT(run_job(broken, {"--trace", "trace.json"}), exits_with(2));
  EXPECT_NE(read("trace.json"), earlier);
}

TEST_F(Overwriting, OneJobMayMakeTheInputOfAnotherButNotReplaceItsOtherFiles) {
  scratch.write("job.json", using_every_file("out.csv"));
  scratch.write("maker.json", R"({"buffers": {"x": {"values": [1, 2]}},
    "outputs": {"x": {"file": "target", "format": "csv"}}})");
  for (const std::string file : {"job.json", "scale.cu", "factor.h", "want.csv"}) {
    const std::string before = read(file);
    fs::create_symlink(file, scratch / "target");
    EXPECT_THAT(on_emu({"run", "maker.json", "job.json"}), is_refused(2, "another run"));
    EXPECT_THAT(on_emu({"run", "job.json", "maker.json"}), is_refused(2, "another run"));
    EXPECT_EQ(read(file), before);
    fs::remove(scratch / "target");
  }
  fs::create_symlink("in.csv", scratch / "target");
  scratch.write("in.csv", "0\n0\n");
  EXPECT_THAT(on_emu({"run", "maker.json", "job.json"}), passes());
}

TEST_F(Overwriting, UnderEachNoRunReplacesAnyInputOfAnother) {
  scratch.write("data/a.csv", "1\n");
  scratch.write("data/b.csv", "2\n");
  scratch.write("side/b.csv", "3\n");
  const auto job = [](const std::string& second_input, const std::string& output) {
    return fmt::format(R"({{"vars": {{"k": 0}},
      "buffers": {{"x": {{"file": "${{f}}"}}, "y": {{"file": "{}"}}}}, "outputs": {{"x": "{}"}}}})",
                       second_input, output);
  };
  EXPECT_THAT(run_job(job("side/b.csv", "side/${f_stem}.csv"), {"--each", "f=data/*"}),
              is_refused(2, "side/b.csv", "another run reads"));
  EXPECT_EQ(read("side/b.csv"), "3\n");
  EXPECT_THAT(run_job(job("in.csv", "${f}"), {"--each", "f=data/*", "--sweep", "k=1,2"}),
              is_refused(2, "another run reads"));
  EXPECT_THAT(run_job(job("in.csv", "${f}"), {"--each", "f=data/*"}), passes());
}

TEST_F(Overwriting, AJobThatDoesNotPassKeepsItsInputsAndWritesItsOtherOutputs) {
  scratch.write("race.cu", "__global__ void race(double* x) { x[0] = threadIdx.x; }");
  const std::string fill = R"({"op": "core.fill", "args": {"x": "x", "value": 9}})";
  const std::map<std::string, std::string> failures{
      {"a check",
       fmt::format(R"("steps": [{}], "checks": [{{"buffer": "x", "equals": 0}}])", fill)},
      {"a cap", fmt::format(R"("steps": [{{"repeat": 2, "while": "x[0]", "steps": [{}]}}])", fill)},
      {"a finding", R"("steps": [{"module": "race.cu", "kernel": "race", "args": ["x"],
                                  "launch": {"grid": 1, "block": 64}}])"}};
  for (const auto& [cause, rest] : failures) {
    for (const std::string& name : spellings_of("in.csv")) {
      SCOPED_TRACE(cause + ", " + name);
      const Outcome outcome = run_job(
          fmt::format(R"({{"buffers": {{"x": {{"file": "in.csv"}}, "y": {{"values": [5]}}}}, {},
            "outputs": {{"x": {{"file": "{}", "format": "csv"}}, "y": "y.csv"}}}})",
                      rest, name),
          {"--sanitize"});
      EXPECT_THAT(outcome, exits_with(1, {"is left as it was"}));
      EXPECT_EQ(outcome.json()["outputs"].size(), 1U);
      EXPECT_EQ(read("in.csv"), "1\n2\n");
      EXPECT_EQ(read("hard"), "1\n2\n");
      EXPECT_TRUE(fs::remove(scratch / "y.csv"));
    }
  }
}

TEST_F(Overwriting, AJobThatPassesReplacesItsInputAndOtherHardLinksKeepTheOldFile) {
  fs::create_hard_link(scratch / "in.csv", scratch / "backup.csv");
  EXPECT_THAT(run_job(using_every_file("in.csv")), passes());
  EXPECT_EQ(read("in.csv"), "2\n4\n");
  EXPECT_EQ(read("backup.csv"), "1\n2\n");
}

TEST_F(Overwriting, ATableIsReplacedOnlyIfNoneOfItWouldBeLost) {
  struct Case {
    std::string content, read_keys, write_keys;
    bool is_whole;
  };
  for (const Case& one : std::vector<Case>{
           {"1,2\n\n3,4\n,\n", "", "", true},
           {"1,2\n3,4\n", R"(, "columns": [1, 0], "rows": 2, "skip": 0)", "", true},
           {"u,\"V w\"\n1,2\n", "", R"(, "columns": ["u", "V w"])", true},
           {"u,v\n1,2\n", R"(, "columns": ["u", "v"])", R"(, "columns": ["u", "v"])", true},
           {"u,v\n1,2\n", "", "", false},
           {"u,v\n1,2\n", "", R"(, "columns": ["u", "w"])", false},
           {"Run 7\n\nu,v\n1,2\n", "", R"(, "columns": ["u", "v"])", false},
           {"1,2\n# a note\n3,4\n", "", "", false},
           {"1,2\n3,4\n", R"(, "columns": [0, 0])", "", false},
           {"1,north\n3,south\n", R"(, "columns": [0], "skip": 0)", "", false},
           {"1,2\n3,4\n", R"(, "skip": 1)", R"(, "columns": ["u", "v"])", false},
           {"1,2\n3,4\n", R"(, "rows": 1)", "", false}}) {
    SCOPED_TRACE(one.content + one.read_keys + one.write_keys);
    scratch.write("t.csv", one.content);
    const Outcome outcome = run_job(fmt::format(
        R"({{"buffers": {{"x": {{"file": "t.csv"{}}}}}, "outputs": {{"x": {{"file": "t.csv"{}}}}},
             "steps": [{{"op": "core.fill", "args": {{"x": "x", "value": 7}}}}]}})",
        one.read_keys, one.write_keys));
    EXPECT_THAT(outcome, one.is_whole ? passes() : is_refused(2, "only a part of t.csv"));
    EXPECT_EQ(read("t.csv") != one.content, one.is_whole);
  }
}

TEST_F(Overwriting, SeveralBuffersMayReadATableBetweenThem) {
  scratch.write("t.csv", "u,v\n1,2\n");
  EXPECT_THAT(run_job(R"({"buffers": {"u": {"file": "t.csv", "columns": "u"},
                                      "v": {"file": "t.csv", "columns": "v"}},
    "steps": [{"op": "core.fill", "args": {"x": "v", "value": 7}}],
    "outputs": {"u": "t.csv", "v": "t.csv"}})"),
              passes());
  EXPECT_EQ(read("t.csv"), "u,v\n1,7\n");
}

TEST_F(Overwriting, APictureIsReplacedOnlyIfNoneOfItWouldBeLost) {
  const auto make = [&](const std::string& file, int channels) {
    ASSERT_THAT(run_job(fmt::format(R"({{"outputs": {{"x": "{}"}},
      "buffers": {{"x": {{"dtype": "uint8", "shape": [2, 2, {}], "fill": "9 * i"}}}}}})",
                                    file, channels)),
                passes());
  };
  const auto rewrite = [&](const std::string& file, int channels) {
    return run_job(fmt::format(
        R"({{"buffers": {{"x": {{"file": "{0}", "channels": {1}}}}}, "outputs": {{"x": "{0}"}}}})",
        file, channels));
  };
  make("p.png", 4);
  EXPECT_THAT(rewrite("p.png", 3), is_refused(2, "transparency"));
  make("p.png", 2);
  EXPECT_THAT(rewrite("p.png", 3), is_refused(2, "transparency"));
  make("p.png", 3);
  EXPECT_THAT(rewrite("p.png", 1), is_refused(2, "colours"));
  EXPECT_THAT(rewrite("p.png", 4), passes());
  make("p.jpg", 3);
  EXPECT_THAT(rewrite("p.jpg", 3), passes());
  scratch.write("p.jpg", read("p.jpg").insert(2, std::string("\xff\xfe\0\4hi", 6)));
  EXPECT_THAT(rewrite("p.jpg", 3), is_refused(2, "comments"));
}

TEST_F(Overwriting, AFileWithASecondArrayBehindTheFirstIsNotReplaced) {
  const std::string array = npy_file("|u1", "(2,)", "ab");
  scratch.write("two.npy", array + array);
  EXPECT_THAT(run_job(R"({"buffers": {"x": {"file": "two.npy"}}, "outputs": {"x": "two.npy"}})"),
              is_refused(2, "after its first array"));
  EXPECT_EQ(read("two.npy"), array + array);
}

TEST_F(Overwriting, AnOutputWithoutAPlaceLeavesTheOthersUntouched) {
  fs::create_symlink("unmounted", scratch / "disk");
  fs::create_symlink("unmounted/z.csv", scratch / "link.csv");
  fs::create_symlink("loop.csv", scratch / "loop.csv");
  for (const std::string& place :
       Words{"disk/z.csv", "disk/new/z.csv", "link.csv", "loop.csv", "in.csv/z.csv", "b.csv/z.csv",
             "new/" + std::string(300, 'z') + ".csv"}) {
    scratch.write("a.csv", "old");
    const Outcome outcome = run_job(fmt::format(
        R"({{"buffers": {{"a": {{"values": [1]}}, "b": {{"values": [2]}}, "z": {{"values": [3]}}}},
             "outputs": {{"a": "a.csv", "b": "b.csv", "z": "{}"}}}})",
        place));
    EXPECT_THAT(outcome, is_refused(2, "outputs.z", place));
    EXPECT_EQ(read("a.csv"), "old");
    for (const char* name : {"b.csv", "new", "unmounted"}) EXPECT_FALSE(fs::exists(scratch / name));
  }
}

TEST_F(Overwriting, AFileThatIsMountedByItselfIsRefusedBeforeAnyIsReplaced) {
  scratch.write("job.json", R"({"buffers": {"a": {"values": [7]}, "b": {"values": [8]}},
                                "outputs": {"a": "in.csv", "b": "want.csv"}})");
  Words words{"unshare", "-Urm", "sh", "-c", R"(mount --bind want.csv want.csv && exec "$@")",
              "sh"};
  if (run_program(words).status != 0) GTEST_SKIP() << "this machine allows no private mounts";
  words.insert(words.end(), {command_path(), "run", "job.json", "--device", "emu"});
  EXPECT_THAT(run_program(words), is_refused(2, "want.csv", "mount its folder"));
  EXPECT_EQ(read("in.csv"), "1\n2\n");
}

}  // namespace
}  // namespace kerndock::test
