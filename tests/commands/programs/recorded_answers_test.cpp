// Runs programs whose output has been recorded on a GPU. emu must print the same, and so must a
// GPU.

#include <cuda_runtime_api.h>

#include <cmath>

#include "core/text.hpp"
#include "platform/input_file.hpp"
#include "platform/output_file.hpp"
#include "platform/system.hpp"
#include "program_test.hpp"

namespace kerndock::test {
namespace {

/// Whether two lines of numbers agree within a tolerance.
bool are_near(const std::string& line, const std::string& other, double tolerance) {
  const std::vector<std::string> words = split(line, ' ');
  const std::vector<std::string> other_words = split(other, ' ');
  return tolerance > 0 && line.starts_with(' ') &&
         std::ranges::equal(words, other_words, [&](const std::string& a, const std::string& b) {
           return a == b || std::abs(std::stod(a) - std::stod(b)) <= tolerance;
         });
}

/// Returns how far emu may be from a GPU for the texture that a line describes.
double tolerance_of_texture(std::string_view description) {
  if (description.find("srgb=1") != description.npos) return 0.005;
  return description.find("kind=0 bits=8") != description.npos ? 1.01 / 32767 : 0;
}

class RecordedAnswers : public ProgramDeviceTest {
 protected:
  /// Runs the program with each argument that a line of its record gives after "$ ".
  void expect_answers(const std::string& program) const {
    const std::string path =
        source_folder() / "tests/commands/programs/answers" / (program + ".txt");
    const std::vector<std::string> recorded = split(platform::read_file(path), '\n');
    std::string text = recorded.front() + '\n';
    for (const std::string& line : recorded) {
      if (line.starts_with("$ ")) text += line + '\n' + run_foreign(program, line.substr(2)).out;
    }
    if (!on_emu() && platform::environment("KERNDOCK_RECORD_ANSWERS")) {
      platform::write_file(path, text);
    }
    const std::vector<std::string> given = split(text, '\n');
    double tolerance = 0;
    for (size_t index = 0; index < std::min(given.size(), recorded.size()); ++index) {
      const std::string& wanted = recorded[index];
      if (!wanted.starts_with(' ')) tolerance = tolerance_of_texture(wanted);
      if (are_near(given[index], wanted, tolerance)) continue;
      ASSERT_EQ(given[index], wanted) << path << ':' << index + 1;
    }
    EXPECT_EQ(given.size(), recorded.size());
  }
};
KERNDOCK_ON_EVERY_DEVICE(RecordedAnswers);

TEST_P(RecordedAnswers, HoldForSeededSequencesOfCalls) {
  if (CUDART_VERSION < 13000) GTEST_SKIP() << "the answers are those of CUDA 13's runtime";
  expect_answers("call_sequences");
}

TEST_P(RecordedAnswers, HoldForCallsAtTheEdgesOfWhatIsAllowed) {
  if (CUDART_VERSION < 13000) GTEST_SKIP() << "the answers are those of CUDA 13's runtime";
  expect_answers("edge_calls");
}

TEST_P(RecordedAnswers, HoldForFetchesFromSeededTextures) { expect_answers("texture_fetches"); }

TEST_P(RecordedAnswers, HoldForCopiesThroughSeededTensorMaps) {
  if (!has_hopper()) GTEST_SKIP() << "needs sm_90";
  expect_answers("tensor_copies");
}

}  // namespace
}  // namespace kerndock::test
