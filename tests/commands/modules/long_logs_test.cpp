#include "module_test.hpp"

namespace kerndock::test {
namespace {

/// A source for which the compiler prints far more warnings than an error message has room for.
class ManyWarnings : public ModuleTest {
 protected:
  void write_source(std::string_view statement) const {
    std::string source = "__global__ void careless() {\n";
    for (int index = 0; index < 80; ++index) {
      source += fmt::format("  int never_used_{};  // no error: only a warning\n", index);
    }
    source += fmt::format("}}\n__global__ void twice(float* x) {{ {} }}\n", statement);
    scratch.write("noisy.cu", source);
  }
};
KERNDOCK_ON_EMU(ManyWarnings);

TEST_P(ManyWarnings, DoNotHideAMistakeInTheSource) {
  write_source("x[0] = undeclared_factor;");
  EXPECT_THAT(run_step(R"("module": "noisy.cu", "kernel": "twice", "args": ["x"])"),
              is_refused(3, "noisy.cu(83)", "undeclared_factor"));
}

TEST_P(ManyWarnings, DoNotHideAWrongNameInTheJob) {
  write_source("x[0] *= 2;");
  EXPECT_THAT(run_step(R"("module": "noisy.cu", "kernel": "thrice", "args": ["x"])"),
              is_refused(3, "there is no kernel \"thrice\"", "twice"));
}

}  // namespace
}  // namespace kerndock::test
