#include <fmt/core.h>

#include "program_test.hpp"

namespace kerndock::test {
namespace {

using LibraryExceptions = ProgramTest;

TEST_F(LibraryExceptions, FailTheStepWhateverIsThrown) {
  scratch.write("throwing.cpp", R"(#include <stdexcept>
    extern "C" void throw_text() { throw std::runtime_error("out of luck"); }
    extern "C" void throw_number() { throw 7; })");
  ASSERT_THAT(run_program({KERNDOCK_NVCC, "-shared", "-Xcompiler=-fPIC", "--cudart=none",
                           "--cudadevrt=none", "throwing.cpp", "-o", "throwing.so"}),
              passes());
  const auto call = [&](std::string_view name) {
    return run_job(fmt::format(
        R"j({{"steps": [{{"library": "throwing.so", "function": "void {}()", "args": []}}]}})j",
        name));
  };
  EXPECT_THAT(call("throw_text"), is_refused(4, "steps[0]", "threw an exception: out of luck"));
  EXPECT_THAT(call("throw_number"), is_refused(4, "steps[0]", "is no std::exception"));
}

}  // namespace
}  // namespace kerndock::test
