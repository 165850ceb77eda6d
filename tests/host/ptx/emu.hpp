#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "platform/input_file.hpp"
#include "ptx/module.hpp"
#include "support/built.hpp"
#include "support/errors.hpp"

namespace kerndock {

inline void PrintTo(const Finding& finding, std::ostream* out) {
  *out << to_string(finding.kind) << " at line " << finding.line << ": " << finding.message;
}

}  // namespace kerndock

namespace kerndock::ptx::test {

using kerndock::test::fails_with;
using kerndock::test::mentions;

/// Reads a file that the build has compiled from kernels/, and throws if it is missing.
inline std::string built_file(const std::string& name) {
  return platform::read_file(kerndock::test::built("tests/host/ptx/" + name));
}

inline std::string with_header(std::string_view definitions) {
  return ".version 8.0\n.target sm_80\n.address_size 64\n" + std::string(definitions);
}

/// The kernel `k` around a body, in which %out holds its one pointer and %t the thread's index.
inline std::string kernel_with(std::string_view body, std::string_view before = {}) {
  return with_header(
      std::string(before) +
      ".visible .entry k(.param .u64 out) {\n"
      ".reg .pred %p<8>; .reg .b16 %h<8>; .reg .b32 %r<16>, %t; .reg .b64 %d<8>, %out;"
      "ld.param.u64 %out, [out]; mov.u32 %t, %tid.x;\n" +
      std::string(body) + "\nret;\n}\n");
}

/// Does the same as `kernel_with`, in PTX for sm_90.
inline std::string hopper_kernel_with(std::string_view body) {
  std::string text = kernel_with(body);
  return text.replace(text.find("sm_80"), 5, "sm_90");
}

struct LaunchShape {
  Dim3 grid;
  Dim3 block;
  size_t shared = 0;
  bool cooperative = false;
};

/// A module with its memory and threads.
class Emu {
 public:
  template <class... Texts>
  explicit Emu(const Texts&... texts) : module(std::array{std::string_view(texts)...}, memory) {}

  template <class T>
  std::span<T> buffer(size_t count, const std::string& label = "out") {
    return {reinterpret_cast<T*>(memory.allocate(count * sizeof(T), {label, sizeof(T)})), count};
  }

  /// A buffer whose element i is `value(i)`.
  template <class T, class Value>
  std::span<T> filled(size_t count, const Value& value, const std::string& label = "in") {
    const std::span<T> data = buffer<T>(count, label);
    for (size_t i = 0; i < count; ++i) data[i] = static_cast<T>(value(i));
    return data;
  }

  /// A span stands for a pointer to its data.
  template <class... Arguments>
  void run(std::string_view kernel, const LaunchShape& shape, const Arguments&... arguments) {
    launch(kernel, shape, as_argument(arguments)...);
  }

  Memory memory;
  Module module;
  platform::ThreadPool pool{3};
  std::optional<Sanitizer> sanitizer;
  std::string printed;

 private:
  template <class T>
  static T as_argument(const T& value) {
    return value;
  }

  template <class T>
  static T* as_argument(const std::span<T>& data) {
    return data.data();
  }

  template <class... Arguments>
  void launch(std::string_view kernel, const LaunchShape& shape, Arguments... arguments) {
    void* const pointers[] = {static_cast<void*>(&arguments)..., nullptr};
    module.launch(kernel,
                  {shape.grid,
                   shape.block,
                   shape.shared,
                   pointers,
                   sanitizer ? &*sanitizer : nullptr,
                   {},
                   [&](std::string_view text) { printed += text; },
                   shape.cooperative},
                  pool);
  }
};

/// Matches a range whose element i is `value(i)`.
template <class T, class Value>
auto holds(size_t count, const Value& value) {
  std::vector<T> expected(count);
  for (size_t i = 0; i < count; ++i) expected[i] = static_cast<T>(value(i));
  return testing::ElementsAreArray(expected);
}

template <class T>
std::vector<T> values_of(std::span<T> data) {
  return {data.begin(), data.end()};
}

/// Runs each test on a file's optimised PTX and on that of -G.
class BothBuilds : public testing::TestWithParam<std::string> {
 protected:
  explicit BothBuilds(const std::string& name)
      : emu(built_file(name + (GetParam() == "debug" ? ".debug.ptx" : ".ptx"))) {}

  Emu emu;
};

#define KERNDOCK_TEST_BOTH_BUILDS(Suite, file)                                \
  struct Suite : BothBuilds {                                                 \
    Suite() : BothBuilds(file) {}                                             \
  };                                                                          \
  INSTANTIATE_TEST_SUITE_P(Ptx, Suite, testing::Values("optimised", "debug"), \
                           [](const auto& build) { return build.param; })

}  // namespace kerndock::ptx::test
