#include "tuning_test.hpp"

namespace kerndock::test {
namespace {

/// The kernel doubles "x" whatever its headers say, so only the key can tell that they changed.
class StaleResults : public TuningTest {
 protected:
  void tune_with(std::string_view start, std::string_view keys = R"("options": [])",
                 std::string_view values = "[1, 2]") const {
    scratch.write(
        "k.cu", std::string(start) + "\n__global__ void twice(float* x) { x[threadIdx.x] *= 2; }");
    write_job(fmt::format(R"({{"module": "k.cu", "kernel": "twice", "args": ["x"], {},
      "launch": {{"grid": 1, "block": "n"}}, "tune": {{"params": {{"P": {}}}}}}})",
                          keys, values));
    passing("tune");
    EXPECT_TRUE(is_tuned());
  }

  bool is_tuned() const { return passing("run")["steps"][0]["tuned"]; }

  void expect_to_depend_on(const std::string& header) const {
    const std::string text = read(header);
    scratch.write(header, text + "\n// edited");
    EXPECT_FALSE(is_tuned()) << header;
    scratch.write(header, text);
    EXPECT_TRUE(is_tuned()) << header;
  }
};

TEST_P(StaleResults, AResultGoesWithHeadersThatMacrosAndOptionsName) {
  for (const char* header : {"named.h", "far/found.h", "forced.h"})
    scratch.write(header, fmt::format("// {}", header));
  tune_with("#define NAME \"named.h\"\n#include NAME\n#include <found.h>",
            R"("options": ["-Ifar", "-include", "forced.h"])");
  for (const char* header : {"named.h", "far/found.h", "forced.h"}) expect_to_depend_on(header);
}

TEST_P(StaleResults, AResultGoesWithTheHeadersOfEveryCandidate) {
  const std::vector<std::string> headers{"a.h", "b.h"};
  for (const std::string& header : headers) scratch.write(header, "// " + header);
  tune_with("#include P", R"("options": [])", R"([{"text": "<a.h>"}, {"text": "<b.h>"}])");
  for (const std::string& header : headers) expect_to_depend_on(header);

  for (const char* header : {"v1/c.h", "v2/c.h"})
    scratch.write(header, fmt::format("// {}", header));
  tune_with("#include <c.h>", R"("include_dirs": ["v${P}"])");
  for (const char* header : {"v1/c.h", "v2/c.h"}) expect_to_depend_on(header);
}

TEST_P(StaleResults, TwoHeadersThatSwapTheirContentsAreAChange) {
  scratch.write("a.h", "// one");
  scratch.write("b.h", "// two");
  tune_with("#include \"a.h\"\n#include \"b.h\"");
  scratch.write("a.h", "// two");
  scratch.write("b.h", "// one");
  EXPECT_FALSE(is_tuned());
}

TEST_P(StaleResults, AResultGoesWithAHeaderThatOnlyTheCompilerCanName) {
  scratch.write("v/1.h", "__device__ int table[1] = {1};");
  tune_with("#define TEXT(a) #a\n#define QUOTED(a) TEXT(a)\n#include QUOTED(v/__CUDACC__.h)");
  scratch.write("v/1.h", "__device__ int table[1] = {2};");
  EXPECT_FALSE(is_tuned());
}

TEST_P(StaleResults, AResultGoesWithNvccsEnvironment) {
  tune_with("#include <new>\nint main() { delete new int; }", R"("options": [])", "[1]");
  environment["NVCC_APPEND_FLAGS"] = "--use_fast_math";
  EXPECT_THAT(on_job("run"), passes(R"("tuned":false)", "tune again"));
}

KERNDOCK_ON_EVERY_DEVICE(StaleResults);

}  // namespace
}  // namespace kerndock::test
