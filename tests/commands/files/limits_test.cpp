#include <fmt/format.h>

#include "host/formats/zips.hpp"
#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

std::string times(size_t count, std::string_view text) {
  std::string all;
  while (count-- > 0) all += text;
  return all;
}

/// The command gets 512 MiB of memory and 20 seconds of the processor.
class Limit : public CommandTest {
 protected:
  Outcome run_capped() const {
    // AddressSanitizer itself reserves terabytes.
    const std::string memory = sanitizer_flags().empty() ? "ulimit -d 524288 && " : "";
    return run_program({"sh", "-c", memory + R"(ulimit -t 20 && exec "$@")", "sh", command_path(),
                        "run", "job.json", "--device", "emu"});
  }

  Outcome with_job(const std::string& job) const {
    scratch.write("job.json", job);
    return run_capped();
  }

  Outcome with_buffer(const std::string& buffer) const {
    return with_job(R"({"buffers": {"a": )" + buffer + R"(}, "outputs": {"a": "out.npy"}})");
  }

  /// A `size` extends the file with zeros, which take no room on the disk.
  Outcome with_file(const std::string& name, const std::string& start, uint64_t size = 0) const {
    const std::filesystem::path path = scratch.write(name, start);
    if (size > 0) resize_file(path, size);
    return with_buffer(R"({"file": ")" + name + R"("})");
  }

  Outcome with_var(const std::string& expression) const {
    return with_job(R"({"vars": {"n": ")" + expression + R"("}})");
  }
};

TEST_F(Limit, OfAJobsSizeIsTestedBeforeItIsRead) {
  resize_file(scratch.write("job.json", "{}"), uint64_t{1} << 36);
  EXPECT_THAT(run_capped(), is_refused(2, "64.0 GiB long", "may be 64.0 MiB"));
}

TEST_F(Limit, OfNestingHoldsForListsAndRepeats) {
  const auto lists = [](size_t depth) {
    return R"({"description": )" + times(depth - 1, "[") + times(depth - 1, "]") + "}";
  };
  EXPECT_THAT(with_job(lists(64)), passes());
  EXPECT_THAT(with_job(lists(65)), is_refused(2, "nest more than 64"));
  EXPECT_THAT(with_job(lists(1'000'000)), is_refused(2, "nest more than 64"));
  const auto repeats = [](size_t depth) {
    return R"({"steps": [)" + times(depth, R"({"repeat": 1, "steps": [)") + times(depth + 1, "]}");
  };
  EXPECT_THAT(with_job(repeats(16)), passes());
  EXPECT_THAT(with_job(repeats(17)), is_refused(2, "nest 16 deep"));
}

TEST_F(Limit, OfStepsIsAHundredThousand) {
  const std::string step = R"({"op":"a.b"})";
  EXPECT_THAT(with_job(R"({"steps": [)" + times(100'000, step + ",") + step + "]}"),
              is_refused(2, "steps[100000]", "may have 100000 steps"));
}

TEST_F(Limit, OfAnExpressionHoldsForItsLengthAndItsDepth) {
  EXPECT_THAT(with_var(times(9'999, " ") + "1"), passes());
  EXPECT_THAT(with_var(times(10'000, " ") + "1"), is_refused(2, "vars.n", "10000"));
  EXPECT_THAT(with_var(times(199, "(") + "1" + times(199, ")")), passes());
  for (const std::string& deep : {times(4000, "(") + "1", times(4000, "-") + "1",
                                  times(4000, "1+") + "1", times(3000, "1**") + "1"}) {
    EXPECT_THAT(with_var(deep), is_refused(2, "vars.n", "200"));
  }
}

TEST_F(Limit, OfVarsHoldsForAChainAndForTextThatDoubles) {
  std::string chain = R"("v0": 0)";
  std::string doubling = R"("t0": {"text": "ab"})";
  for (int k = 1; k <= 600; ++k) chain += fmt::format(R"(, "v{}": "v{}")", k, k - 1);
  for (int k = 1; k <= 60; ++k) {
    doubling += fmt::format(R"(, "t{0}": {{"text": "${{t{1}}}${{t{1}}}"}})", k, k - 1);
  }
  EXPECT_THAT(with_job(R"({"require": "v600 == 0", "vars": {)" + chain + "}}"),
              is_refused(2, "may be 500 long"));
  EXPECT_THAT(with_job(R"({"buffers": {"a": {"file": "${t60}"}}, "vars": {)" + doubling + "}}"),
              is_refused(2, "65536 bytes"));
}

TEST_F(Limit, OfAShapeHoldsForItsRankItsProductAndTheMemory) {
  EXPECT_THAT(with_buffer(R"({"shape": [)" + times(31, "1,") + "1]}"), passes());
  EXPECT_THAT(with_buffer(R"({"shape": [)" + times(32, "1,") + "1]}"), is_refused(2, "32 values"));
  EXPECT_THAT(with_buffer(R"({"values": )" + times(33, "[") + "1" + times(33, "]") + "}"),
              is_refused(2, "at most 32 axes"));
  const std::string header =
      "{'descr':'u1','fortran_order':False,'shape':(" + times(33, "1,") + ")}";
  EXPECT_THAT(with_file("a.npy", "\x93NUMPY" + little(1, 2) + little(header.size(), 2) + header),
              is_refused(2, "at most 32 axes"));
  EXPECT_THAT(with_buffer(R"({"shape": [4294967296, 4294967296]})"), is_refused(2, "2^63 bytes"));
  EXPECT_THAT(with_job(R"({"buffers": {"a": {"shape": [1e15]}},
                           "steps": [{"op": "core.copy", "args": {"x": "a", "out": "b"}}],
                           "checks": [{"buffer": "b", "equals": 0}]})"),
              is_refused(4, "PiB"));
}

TEST_F(Limit, OfAHeaderIsTestedBeforeItIsRead) {
  const uint64_t size = uint64_t{1} << 32;
  EXPECT_THAT(with_file("a.npy", "\x93NUMPY" + little(2, 2) + little(size / 2, 4), size),
              is_refused(2, "the limit is 1.0 MiB"));
  EXPECT_THAT(with_file("a.safetensors", little(size / 2, 8) + "{", size),
              is_refused(2, "the limit is 32.0 MiB"));
}

TEST_F(Limit, OfACompressedArrayIsTestedBeforeItIsUnpacked) {
  const auto claiming = [](uint64_t count) {
    const std::string start = npy_file("|u1", fmt::format("({},)", count), "");
    return zip_of({{"a.npy", start + std::string(2 << 20, '\0'), 8, 0, start.size() + count}},
                  true);
  };
  EXPECT_THAT(with_file("a.npz", claiming(uint64_t{1} << 40)), is_refused(2, "limit is 8.0 GiB"));
  if (!sanitizer_flags().empty()) return;  // The command then has no limit on its memory.
  EXPECT_THAT(with_file("a.npz", claiming(uint64_t{1} << 32)), is_refused(2, "no memory"));
}

TEST_F(Limit, OfAPictureIsTestedBeforeItIsDecoded) {
  const auto big_endian = [](uint32_t number) {
    std::string bytes = little(number, 4);
    std::ranges::reverse(bytes);
    return bytes;
  };
  const std::string side = big_endian(100'000);
  const std::string eight_bit_grey = little(8, 5);
  const std::string header = "IHDR" + side + side + eight_bit_grey;
  const uint32_t crc = crc32_z(0, reinterpret_cast<const Bytef*>(header.data()), header.size());
  const std::string png =
      "\x89PNG\r\n\x1a\n" + big_endian(13) + header + big_endian(crc) + big_endian(0) + "IDAT";
  EXPECT_THAT(with_file("a.png", png), is_refused(2, "2.0 GiB"));
  const auto writing = [&](const std::string& name) {
    return with_job(R"({"buffers": {"a": {"dtype": "uint8", "shape": [1, 1000001]}},
                        "outputs": {"a": ")" +
                    name + R"("}})");
  };
  EXPECT_THAT(writing("a.png"), is_refused(2, "1000000 pixels a side"));
  EXPECT_THAT(writing("a.jpg"), is_refused(2, "65500 pixels a side"));
}

TEST_F(Limit, OfATableHoldsForTheFileAndForARow) {
  EXPECT_THAT(with_file("a.csv", "1\n", uint64_t{1} << 36), is_refused(2, "may be 8.0 GiB"));
  EXPECT_THAT(with_file("a.csv", "1\n", uint64_t{1} << 32), is_refused(2, "line 2", "64.0 MiB"));
}

TEST_F(Limit, OfALaunchHoldsForTheBlockAndTheKernelsName) {
  const auto launching = [&](const std::string& kernel, int block) {
    scratch.write("k.ptx", ".version 7.0\n.target sm_80\n.address_size 64\n.entry k() { ret; }");
    return with_job(fmt::format(
        R"({{"steps": [{{"module": "k.ptx", "kernel": "{}", "launch": {{"grid": 1, "block": {}}}}}]}})",
        kernel, block));
  };
  EXPECT_THAT(launching("k", 1024), passes());
  EXPECT_THAT(launching("k", 1025), is_refused(2, "1024"));
  EXPECT_THAT(launching(times(2001, "k"), 1), is_refused(2, "2000 bytes"));
}

}  // namespace
}  // namespace kerndock::test
