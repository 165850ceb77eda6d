#include <fmt/format.h>

#include "host/formats/zips.hpp"
#include "support/bytes.hpp"
#include "support/command.hpp"

namespace kerndock::test {
namespace {

class ArchiveUpdate : public CommandTest {
 protected:
  /// Reads "w" from the archive, and writes it back as 7s together with a new array, "v".
  Outcome update(const std::string& archive, const std::vector<std::string>& more = {}) const {
    return run_job(fmt::format(R"({{"vars": {{"want": 7}},
      "buffers": {{"w": {{"file": "{0}", "key": "w"}}, "v": {{"dtype": "int8", "values": [3]}}}},
      "steps": [{{"op": "core.fill", "args": {{"x": "w", "value": 7}}}}],
      "checks": [{{"buffer": "w", "equals": "want"}}], "outputs": {{"w": "{0}", "v": "{0}"}}}})",
                               archive),
                   more);
  }

  Outcome check_array(const std::string& archive, const std::string& key,
                      const std::string& values) const {
    return run_job(fmt::format(R"({{"buffers": {{"x": {{"file": "{}", "key": "{}"}}}},
                                    "checks": [{{"buffer": "x", "values": {}}}]}})",
                               archive, key, values));
  }

  static std::string safetensors_of(const std::string& header, const std::string& data) {
    return little(header.size(), 8) + header + data;
  }
};

TEST_F(ArchiveUpdate, KeepsEveryOtherEntryOfAnNpzFile) {
  const std::string packed = npy_file("|u1", "(3,)", "\1\2\3");
  const std::string text_array = npy_file("|S5", "(1,)", "hello");
  for (const bool zip64 : {false, true}) {
    const std::string old = zip_of({{"packed.npy", packed, 8},
                                    {"w.npy", npy_file("|u1", "(2,)", "ab")},
                                    {"text.npy", text_array},
                                    {"notes/readme.txt", "trained on Tuesday"}},
                                   zip64);
    scratch.write("m.npz", old);
    EXPECT_THAT(update("m.npz", {"--set", "want=8"}), exits_with(1));
    EXPECT_EQ(read("m.npz"), old);

    ASSERT_THAT(update("m.npz"), passes());
    EXPECT_THAT(read("m.npz"), mentions(deflated(packed), text_array, "trained on Tuesday"));
    EXPECT_THAT(check_array("m.npz", "packed", "[1, 2, 3]"), passes());
    EXPECT_THAT(check_array("m.npz", "w", "[7, 7]"), passes());
    EXPECT_THAT(check_array("m.npz", "v", "[3]"), passes());
  }
}

TEST_F(ArchiveUpdate, RefusesAnEntryThatItCannotCopy) {
  constexpr int lzma = 14;
  const std::string old = zip_of({{"w.npy", npy_file("|u1", "(2,)", "ab")}, {"z.npy", "?", lzma}});
  scratch.write("m.npz", old);
  EXPECT_THAT(update("m.npz"), is_refused(2, "z.npy", "cannot be kept"));
  EXPECT_EQ(read("m.npz"), old);
}

TEST_F(ArchiveUpdate, KeepsTheMetadataAndEveryOtherArrayOfASafetensorsFile) {
  scratch.write("m.safetensors", safetensors_of(R"({"__metadata__": {"format": "pt", "é": "1"},
      "eight": {"dtype": "F8_E4M3", "shape": [3], "data_offsets": [0, 3]},
      "w": {"dtype": "U8", "shape": [2], "data_offsets": [3, 5]},
      "none": {"dtype": "F32", "shape": [0], "data_offsets": [5, 5]},
      "wide": {"dtype": "I64", "shape": [1], "data_offsets": [5, 13]}})",
                                                "xyzab" + little(42, 8)));
  ASSERT_THAT(update("m.safetensors"), passes());
  const std::string file = read("m.safetensors");
  const size_t start = 8 + elements_in<uint64_t>(file.substr(0, 8))[0];
  const nlohmann::json header = nlohmann::json::parse(file.substr(8, start - 8));
  const auto offset_of = [&](const char* key, size_t end) {
    return start + header[key]["data_offsets"][end].get<size_t>();
  };
  const auto data_of = [&](const char* key) {
    return file.substr(offset_of(key, 0), offset_of(key, 1) - offset_of(key, 0));
  };
  EXPECT_EQ(header["__metadata__"], nlohmann::json({{"format", "pt"}, {"é", "1"}}));
  EXPECT_EQ(header["eight"]["dtype"], "F8_E4M3");
  EXPECT_EQ(data_of("eight"), "xyz");
  EXPECT_EQ(data_of("none"), "");
  EXPECT_EQ(data_of("wide"), little(42, 8));
  EXPECT_EQ(offset_of("wide", 0) % 8, 0U);
  EXPECT_EQ(data_of("w"), "\7\7");
  EXPECT_EQ(data_of("v"), "\3");
  EXPECT_EQ(file.size(), start + 14);
}

TEST_F(ArchiveUpdate, KeepsTheOtherArraysWhenALoneOutputIsStreamed) {
  scratch.write("m.safetensors",
                safetensors_of(R"({"b": {"dtype": "U8", "shape": [1], "data_offsets": [0, 1]},
                    "w": {"dtype": "U8", "shape": [100000], "data_offsets": [1, 100001]}})",
                               "\5" + std::string(100'000, '\1')));
  EXPECT_THAT(run_job(R"({"buffers": {"w": {"file": "m.safetensors", "key": "w"}},
    "steps": [{"op": "core.fill", "args": {"x": "w", "value": 7}}],
    "outputs": {"w": "m.safetensors"}})",
                      {"--memory-limit", "50kB"}),
              passes(R"("streamed":true)"));
  EXPECT_THAT(read("m.safetensors"), mentions(std::string(100'000, '\7')));
  EXPECT_THAT(check_array("m.safetensors", "b", "[5]"), passes());
}

TEST_F(ArchiveUpdate, IsOnlyForAnArchiveThatTheJobReadsAndWritesInOneFormat) {
  scratch.write("m.npz", zip_of({{"w.npy", npy_file("|u1", "(2,)", "ab")}}));
  EXPECT_THAT(run_job(R"({"buffers": {"w": {"file": "m.npz"}},
                          "outputs": {"w": {"file": "m.npz", "format": "npy"}}})"),
              is_refused(2, "only a part of m.npz"));
  ASSERT_THAT(run_job(R"({"buffers": {"v": {"values": [1]}}, "outputs": {"v": "m.npz"}})"),
              passes());
  EXPECT_THAT(check_array("m.npz", "w", "[97, 98]"), is_refused(2, "unknown key"));
}

}  // namespace
}  // namespace kerndock::test
