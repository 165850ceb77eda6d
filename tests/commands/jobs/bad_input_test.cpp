#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

/// Every job here asks for a device that does not exist, so a refusal with another status than 4
/// came before any device work.
class BadJob : public CommandTest {
 protected:
  std::string device() const override { return "cuda:99"; }

  void refuses(const std::string& job, std::vector<std::string> parts) const {
    parts.emplace_back("job.json: ");
    EXPECT_THAT(run_job(job), is_refused(2, parts)) << job;
  }

  void refuses_buffer(const std::string& buffer, std::vector<std::string> parts) const {
    refuses(R"({"buffers": {"a": )" + buffer + "}}", std::move(parts));
  }

  static std::string with_buffers(const std::string& rest) {
    return R"({"vars": {"n": 4},
      "buffers": {"a": {"shape": [4]}, "b": {"shape": [4]}, "five": {"shape": [5]},
                  "wide": {"shape": [4], "dtype": "float64"}, "img": {"shape": [4, 4]},
                  "bytes": {"shape": [4], "dtype": "uint8"}}, )" +
           rest + "}";
  }

  void refuses_step(const std::string& step, std::vector<std::string> parts) const {
    refuses(with_buffers(R"("steps": [)" + step + "]"), std::move(parts));
  }

  void refuses_check(const std::string& check, std::vector<std::string> parts) const {
    refuses(with_buffers(R"("steps": [{"op": "core.copy", "args": {"x": "a", "out": "c"}}],
                            "checks": [)" +
                         check + "]"),
            std::move(parts));
  }

  void refuses_outputs(const std::string& outputs, std::vector<std::string> parts) const {
    refuses(with_buffers(R"("outputs": )" + outputs), std::move(parts));
  }
};

TEST_F(BadJob, IsToldApartFromASoundOneWhichStopsAtTheDevice) {
  const Outcome outcome = run_job(with_buffers(R"("outputs": {"a": "a.npy"})"));
  EXPECT_THAT(outcome, is_refused(4, "cuda:99"));
  EXPECT_FALSE(std::filesystem::exists(scratch / "a.npy"));
}

TEST_F(BadJob, LeavesItsOutputsAsTheyWereAndIsReportedInJson) {
  scratch.write("a.npy", "precious");
  const Outcome outcome = run_job(with_buffers(R"("outputs": {"a": "a.npy", "z": "z.npy"})"));
  EXPECT_EQ(outcome.json()["status"], "error");
  EXPECT_THAT(outcome.json()["error"]["message"].get<std::string>(), mentions(R"(buffer "z")"));
  EXPECT_EQ(read("a.npy"), "precious");
}

TEST_F(BadJob, WithBrokenJsonGetsTheLineAndTheSlip) {
  refuses("", {"it is empty"});
  refuses("{\n \"vars\": {\"n\": 1,\n }}", {"line 3, column 2", "trailing comma"});
  refuses("{\"vars\": {\"n\": 1,\n // \"m\": 2\n}}", {"line 3", "trailing comma"});
  refuses(R"({"require": [1, /* 2 */]})", {"trailing comma"});
  refuses("{\"vars\": {}\n \"steps\": []}", {"line 2", "a comma is missing"});
  refuses(R"({"steps": [{} {}]})", {"line 1, column 15", "a comma is missing"});
  refuses(R"({"vars": {"n": 1})", {"end of input", "'}'"});
  refuses("{'vars': {}}", {"column 2", "double quotes"});
  refuses("{\xe2\x80\x9cvars\xe2\x80\x9d: {}}", {"straight double quotes"});
  refuses("{vars: {}}", {"column 2", "bare word"});
  refuses(R"({"vars": {"m": n}})", {"bare word"});
  refuses(R"({"vars": {"m": NaN}})", {R"("nan")", "double quotes"});
  refuses(R"({"vars": {"m": 1e999}})", {"not valid JSON: number overflow"});
  refuses("# my job\n{}", {"line 1", "starts with //"});
  refuses("```json\n{}\n```", {"line 1", "Markdown"});
  refuses(R"({"outputs": {"a": "C:\out.npy"}})", {"backslash", "write /"});
  refuses(R"({"outputs": {"a": "out\new.npy"}})", {"outputs.a", "backslash", "write /"});
  refuses("{\"description\": \"caf\xe9\"}", {"save it as UTF-8"});
  refuses(std::string("\xff\xfe{\0}\0", 6), {"UTF-16", "save it as UTF-8"});
  refuses(std::string(100'000, '['), {"nest more than"});
}

TEST_F(BadJob, WithAWrongKeyGetsTheNearest) {
  refuses(R"({"step": []})", {R"(unknown key "step"; did you mean "steps"?)"});
  refuses(R"({"steps": [{}, {"op": "a.b", "op": "c.d"}]})", {"steps[1].op", "repeated"});
  refuses(R"({"version": 2, "novel": 1})", {"version", "reads version 1"});
  refuses("[]", {"expected an object", "found a list"});
  refuses(R"({"steps": {}})", {"steps: expected a list"});
  refuses_buffer(R"({"shpae": [1]})", {"buffers.a", R"(did you mean "shape")"});
  refuses_step(R"({"opp": "core.fill"})", {"steps[0]", R"(did you mean "op")"});
  refuses_step(R"({"op": "core.fill", "launch": {"blocks": 1}})",
               {"steps[0].launch", R"(did you mean "block")"});
}

TEST_F(BadJob, WithAWrongVarGetsItsName) {
  refuses(R"({"vars": {"a": "b", "b": "c + 1", "c": "a"}})", {"vars.c", "a -> b -> c -> a"});
  refuses(R"j({"vars": {"n": "size(a)"}, "buffers": {"a": {"shape": ["n"]}}})j", {"a -> n -> a"});
  refuses(R"({"vars": {"p": {"text": "${p}/"}}, "plugin_dirs": ["${p}"]})", {"vars.p", "p -> p"});
  refuses(R"({"vars": {"rows": 1, "unused": "row"}})", {"vars.unused", R"(did you mean "rows")"});
  refuses(R"({"vars": {"n": "2**63 * 4"}})", {"vars.n"});
  refuses(R"({"vars": {"i": 1}})", {"vars.i", "not i"});
  refuses(R"({"vars": {"f": "cat.png"}})", {"vars.f", R"({"text": )"});
  refuses(R"({"vars": {"t": "float32"}, "buffers": {"a": {"dtype": "${t}", "shape": [1]}}})",
          {"vars.t", R"({"text": )"});
  refuses(R"({"vars": {"t": {"text": "x"}, "n": "t + 1"}})", {"vars.n", "not a number", "${t}"});
  refuses(R"({"vars": {"a": 1}, "buffers": {"a": {"shape": [1]}}})",
          {"buffers.a", "already a var"});
  refuses_buffer(R"({"file": "${input}"})", {"buffers.a.file", R"(var "input")", "--set"});
  refuses_buffer(R"({"file": "${input"})", {"buffers.a.file", "no closing"});
}

TEST_F(BadJob, WithAWrongBufferGetsThePlaceAndTheRemedy) {
  refuses_buffer(R"("a.npy")", {"buffers.a", R"({"file": )"});
  refuses_buffer("[1, 2]", {"buffers.a", R"({"values": )"});
  refuses_buffer(R"({"fill": 1})", {"buffers.a", R"(needs a "shape")"});
  refuses_buffer(R"({"shape": [1], "fill": 1, "values": [1]})", {R"(both "fill" and "values")"});
  refuses_buffer(R"({"shape": [1], "dtype": "flaot32"})", {"buffers.a.dtype", R"(mean "float32")"});
  refuses_buffer(R"({"shape": [1, "5 / 2"]})", {"buffers.a.shape[1]", "2.5", "ceil_div"});
  refuses_buffer(R"({"shape": [-2]})", {"buffers.a", "negative"});
  refuses_buffer(R"({"shape": ["2**40", "2**40"]})", {"buffers.a", "too large"});
  refuses_buffer(R"({"values": [[1, 2], [3]]})", {"buffers.a.values[1]", "ragged", "2 items"});
  refuses_buffer(R"({"values": [1, 2, 3], "shape": [2, 2]})",
                 {"buffers.a", "3 elements", "needs 4"});
  refuses_buffer(R"({"values": [1, 2, 3], "shape": [2, -1]})",
                 {"buffers.a", "not a multiple of 2"});
  refuses_buffer(R"({"shape": [1], "random": {"seed": 1}})", {"buffers.a.random", R"("uniform")"});
  refuses_buffer(R"({"shape": [1], "random": {"uniform": [1, 0]}})", {"buffers.a", "[low, high]"});
  refuses_buffer(R"({"shape": [1], "channels": 3})", {"buffers.a.channels", R"(with "file")"});
}

TEST_F(BadJob, WithANumberThatItsDtypeCannotHoldGetsTheRange) {
  refuses_buffer(R"({"dtype": "uint8", "values": [0, 256]})", {"values[1]", "256", "0 to 255"});
  refuses_buffer(R"({"dtype": "int32", "values": [0.5]})", {"values[0]", "0.5", "whole numbers"});
  refuses_buffer(R"({"dtype": "bool", "shape": [1], "fill": 2})", {"buffers.a.fill", "0 or 1"});
  refuses_buffer(R"({"dtype": "int8", "shape": [9], "fill": "i / 2"})", {"buffers.a.fill", "0.5"});
  refuses_buffer(R"({"dtype": "int16", "shape": [40000], "fill": "i"})",
                 {"buffers.a.fill", "32767"});
  scratch.write("a.npy", npy_file("<f4", "(3,)", bytes_of<float>({1, -1, 2})));
  refuses_buffer(R"({"file": "a.npy", "dtype": "uint8"})", {"buffers.a.file", "-1 (element 1)"});
  refuses_step(R"({"op": "core.fill", "args": {"x": "bytes", "value": -1}})",
               {"steps[0].args.value", "0 to 255"});
}

TEST_F(BadJob, WithAWrongFileGetsItsName) {
  scratch.write("short.npy", npy_file("<f4", "(4,)", "123456"));
  scratch.write("short.png", "\x89PNG\r\n\x1a\n");
  scratch.write("a.raw", "123");
  scratch.write("a.xyz", "123");
  refuses_buffer(R"({"file": "none.npy"})", {"buffers.a.file", "none.npy", "No such file"});
  refuses_buffer(R"({"file": "short.npy"})", {"buffers.a.file", "short.npy"});
  refuses_buffer(R"({"file": "short.png"})", {"buffers.a.file", "short.png"});
  refuses_buffer(R"({"file": "a.raw"})", {"buffers.a.file", R"("dtype")"});
  refuses_buffer(R"({"file": "a.xyz"})", {"buffers.a.file", ".xyz", R"("format")"});
}

TEST_F(BadJob, WithAnUnknownOpOrArgumentGetsTheNearest) {
  refuses_step(R"({"op": "add"})", {"steps[0].op", "PLUGIN.OP"});
  refuses_step(R"({"op": "vector.ad"})", {"steps[0].op", R"(did you mean "add")"});
  refuses_step(R"({"op": "core.copy", "args": {"x": "a", "ouy": "c"}})",
               {"steps[0].args", R"(did you mean "out")"});
  refuses_step(R"({"op": "core.copy", "args": {"x": "a"}})",
               {R"("out" is missing)", "takes x, out"});
  refuses_step(R"({"op": "core.copy", "args": {"x": "fiv", "out": "c"}})",
               {"steps[0].args.x", R"(did you mean "five")"});
  EXPECT_THAT(run_job(R"({"steps": [{"op": "vectr.add"}]})"),
              is_refused(3, "steps[0].op", R"(did you mean "vector")", "--plugin-dir"));
}

TEST_F(BadJob, WithAWrongArgumentGetsWhatTheOpNeeds) {
  const auto add = [](const std::string& args) {
    return R"({"op": "vector.add", "args": {"a": "a", )" + args + "}}";
  };
  refuses_step(add(R"("b": "wide", "out": "c")"),
               {R"(steps[0].args.b: "wide" is float64)", R"(the dtype of "a" (float32))"});
  refuses_step(add(R"("b": "five", "out": "c")"),
               {"steps[0].args.b", "[5]", R"(shape of "a" ([4]))"});
  refuses_step(add(R"("b": "b", "out": "five")"), {"steps[0].args.out", "use a new buffer"});
  refuses_step(add(R"("b": "b", "out": "wide")"), {"steps[0].args.out", "float64"});
  refuses_step(add(R"("b": 1, "out": "c")"), {"steps[0].args.b", "a buffer's name"});
  refuses_step(add(R"("b": "b", "out": "n")"), {"steps[0].args", "already a var"});
  refuses_step(R"({"op": "core.fill", "args": {"x": "a", "value": "b"}})", {"args.value", "b[0]"});
  refuses_step(R"({"op": "core.fill", "args": {"x": "a", "value": "2j"}})",
               {"args.value", "complex"});
  refuses_step(R"({"op": "core.fill", "args": {"x": "a", "value": 1, "imag": 2}})",
               {"steps[0]", "unless x is complex"});
  refuses_step(R"({"op": "image.sobel", "args": {"x": "a", "out": "c"}})",
               {"args.x", "2 or 3 axes"});
  refuses_step(R"({"op": "image.sobel", "args": {"x": "img", "out": "img"}})",
               {"steps[0].args.out", "cannot work in place"});
}

TEST_F(BadJob, WithAnImpossibleLaunchGetsTheLimit) {
  const auto launch = [](const std::string& keys) {
    return R"({"op": "vector.add", "args": {"a": "a", "b": "b", "out": "c"}, "launch": {)" + keys +
           "}}";
  };
  refuses_step(launch(R"("block": 5000)"), {"steps[0].launch.block", "5000", "1 to 1024"});
  refuses_step(launch(R"("block": [64, 32])"), {"launch.block", "2048 threads", "at most 1024"});
  refuses_step(launch(R"("block": [1, 1, 1, 1])"), {"launch.block", "1 to 3 values"});
  refuses_step(launch(R"("grid": "n // 5")"), {"launch.grid", "0 blocks"});
  refuses_step(launch(R"("grid": [1, 65536])"), {"launch.grid", "1 to 65535"});
  refuses_step(launch(R"("shared": -1)"), {"launch.shared", "negative"});
}

TEST_F(BadJob, WithAWrongRepeatGetsThePlace) {
  const auto repeat = [](const std::string& keys) { return R"({"steps": [], )" + keys + "}"; };
  refuses_step(repeat(R"("repeat": -1)"), {"steps[0].repeat", "0 or more"});
  refuses_step(repeat(R"("repeat": 2, "index": "n")"), {"steps[0].index", "already a var"});
  refuses_step(repeat(R"("repeat": 2, "index": "a")"), {"steps[0].index", "a free name"});
  refuses_step(repeat(R"("repeat": 2, "swap": ["a", "b"])"),
               {"steps[0].swap[0]", R"([["u", "v"]])"});
  refuses_step(repeat(R"("repeat": 2, "swap": [["a", "z"]])"), {"swap[0][1]", R"(buffer "z")"});
  refuses_step(repeat(R"("repeat": 2, "swap": [["a", "wide"]])"), {"swap[0][1]", "one dtype"});
  refuses_step(repeat(R"("repeat": 2, "while": "more[0]")"), {"steps[0].while", R"("more")"});
  refuses_step(R"({"repeat": 0, "steps": [{"op": "core.copy", "args": {"x": "z", "out": "c"}}]})",
               {"steps[0].steps[0].args.x", R"(buffer "z")"});
  refuses_step(R"({"repeat": 2, "swap": [["a", "five"]],
                   "steps": [{"op": "vector.add", "args": {"a": "a", "b": "b", "out": "c"}}]})",
               {"steps[0].steps[0].args.b", "[5]"});
  refuses_step(R"({"repeat": 257, "index": "t",
                   "steps": [{"op": "core.fill", "args": {"x": "bytes", "value": "t"}}]})",
               {"steps[0].steps[0].args.value", "256"});
}

TEST_F(BadJob, WithATakenNameForAPartsPlaceGetsTheKey) {
  const auto split = [](const std::string& keys) {
    return R"({"module": "k.cu", "kernel": "k", "launch": {"grid": 1, "block": 1},
               "split": {"rows": "a", )" +
           keys + "}}";
  };
  refuses_step(split(R"("offset": "b")"), {"split.offset", "a free name"});
  refuses_step(split(R"("offset": "row", "total": "row")"), {"split.total", "already"});
}

TEST_F(BadJob, WithAWrongCheckGetsThePlace) {
  refuses_check(R"({"buffer": "c"})", {"checks[0]", R"(needs "equals")"});
  refuses_check(R"({"buffer": "z", "equals": 0})", {"checks[0].buffer", R"(buffer "z")"});
  refuses_check(R"({"buffer": "c", "equals": "a +"})", {"checks[0].equals", "column"});
  refuses_check(R"({"buffer": "c", "equals": "five"})", {"checks[0].equals", "5", "4"});
  refuses_check(R"j({"buffer": "c", "equals": "initial(c)"})j", {"checks[0].equals", "by a step"});
  refuses_check(R"({"buffer": "c", "values": [1, 2]})", {"checks[0]", "4 elements", "with 2"});
  refuses_check(R"({"buffer": "c", "file": "none.npy"})", {"checks[0].file", "No such file"});
  refuses_check(R"({"buffer": "c", "equals": 0, "atol": -1})", {"checks[0].atol", "0 or more"});
  refuses_check(R"({"buffer": "a", "reference": true})", {"checks[0].reference", "no step writes"});
}

TEST_F(BadJob, WithAnOutputThatCannotBeWrittenGetsTheReason) {
  scratch.write("folder.npy/file", "");
  refuses_outputs(R"({"a": "a.xyz"})", {"outputs.a", ".xyz", ".npy"});
  refuses_outputs(R"({"a": "folder.npy"})", {"outputs.a", "is a folder"});
  refuses_outputs(R"({"a": "job.json/a.npy"})", {"outputs.a", "Not a directory"});
  refuses_outputs(R"({"a": "a.npy", "b": "./a.npy"})", {"outputs.b", R"(also the file of "a")"});
  refuses_outputs(R"({"bytes": "a.png"})", {"outputs.bytes", "[height, width]"});
  refuses_outputs(R"({"img": "a.png"})", {"outputs.img", R"("range")"});
}

TEST_F(BadJob, OnAWrongCommandLineGetsTheFlag) {
  EXPECT_THAT(kerndock({"run"}), is_refused(2, "JOB", "--help"));
  EXPECT_THAT(run_job("{}", {"--memory-limit", "lots"}), is_refused(2, "--memory-limit"));
  EXPECT_THAT(run_job("{}", {"--device", "gpu"}), is_refused(2, "gpu", "cuda"));
}

}  // namespace
}  // namespace kerndock::test
